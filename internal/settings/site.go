package settings

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// Site says where people reach the approval page. approvald and edge must be given the same.
type Site struct {
	// Origin is the public URL's scheme and host, or empty if the operator has set none.
	Origin string
	// BasePath is empty, or begins with a slash and does not end with one.
	BasePath string
}

// ParseSite reads APPROVALD_PUBLIC_URL and APPROVALD_BASE_PATH. Either may be empty,
// and the base path defaults to the public URL's path.
func ParseSite(publicURL, basePath string) (Site, error) {
	var site Site
	basePath = strings.Trim(basePath, "/ ")
	if basePath != "" {
		site.BasePath = "/" + basePath
	}
	publicURL = strings.TrimSpace(publicURL)
	if publicURL != "" {
		u, err := url.Parse(publicURL)
		if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
			return Site{}, fmt.Errorf("the public URL must look like https://approve.example.com or https://example.com/approvals, with no user, query or fragment")
		}
		host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"https": ":443", "http": ":80"}[u.Scheme])
		site.Origin = u.Scheme + "://" + host
		if path := strings.TrimRight(u.Path, "/"); path != "" {
			if site.BasePath != "" && site.BasePath != path {
				return Site{}, fmt.Errorf("the public URL's path %s differs from the base path %s; give only one", path, site.BasePath)
			}
			site.BasePath = path
		}
	}
	if site.BasePath != "" && !regexp.MustCompile(`^(/[\w~-][\w.~-]*)+$`).MatchString(site.BasePath) {
		return Site{}, fmt.Errorf("the base path %q may hold only letters, digits and . _ ~ - between slashes", site.BasePath)
	}
	return site, nil
}

// ApprovalPath returns the path of an approval's page.
func (s Site) ApprovalPath(id string) string {
	// Gateway clients expect JavaScript's encodeURIComponent, which QueryEscape equals for the characters of an id.
	return s.BasePath + "/approve/" + url.QueryEscape(id)
}

// ApprovalURL returns the link to an approval's page, or nothing without a public URL.
func (s Site) ApprovalURL(id string) string {
	if s.Origin == "" {
		return ""
	}
	return s.Origin + s.ApprovalPath(id)
}

package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/edgesettings"
	"github.com/approvald/approvald/internal/settings"
)

const (
	probeTimeout = 10 * time.Second
	// certificateNotice is shorter than any renewal period, so a certificate this close to its end has been missed.
	certificateNotice = 2 * 24 * time.Hour
)

func (c check) edge(ctx context.Context, origin string, hasPublicURL bool) {
	origin = cmp.Or(origin, c.edgeOrigin())
	if origin == "" {
		if !hasPublicURL {
			c.report(warning, "Start approval-edge, and give its address with --edge.", "No edge is known here. Without one there is no page, gateway or REST.")
		}
		return
	}
	if !strings.Contains(origin, "://") {
		origin = "http://" + origin
	}
	// The certificate names the public host rather than this address, and the probe carries no secret.
	if _, err := probe(ctx, newClient(&tls.Config{InsecureSkipVerify: true}), strings.TrimRight(origin, "/"), ""); err != nil {
		step := "Start approval-edge, or start it again if its token has changed. Its log says more."
		if c.packaged() {
			step = "Run `sudo systemctl restart approval-edge`. If that does not help, `journalctl -u approval-edge` says why."
		}
		c.report(problem, step, "Edge is not ready: %v", err)
	}
	c.otherwise("Edge is ready at %s.", origin)
}

// edgeOrigin finds the edge that `up` or systemd runs, or that the environment describes.
func (e *examination) edgeOrigin() string {
	if origin, err := os.ReadFile(e.state.EdgeOriginFile()); err == nil && e.state != "" {
		return strings.TrimSpace(string(origin))
	}
	setting := cli.Settings().Variable
	if e.packaged() {
		setting = readEnvironmentFile(settings.SystemConfigDir + "/edge.env")
	}
	host, port, err := net.SplitHostPort(setting(edgesettings.ListenVariable))
	if err != nil {
		return ""
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if setting(edgesettings.CertVariable) != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}

func readEnvironmentFile(path string) func(name string) string {
	text, _ := os.ReadFile(path)
	values := map[string]string{}
	for line := range strings.Lines(string(text)) {
		name, value, _ := strings.Cut(line, "=")
		values[strings.TrimSpace(name)] = strings.Trim(strings.TrimSpace(value), `"'`)
	}
	return func(name string) string { return values[name] }
}

func (c check) publicURL(ctx context.Context, link string) {
	const setURL = "Give approvald and edge the same APPROVALD_PUBLIC_URL: the https address at which people reach the page."
	parsed, err := url.Parse(link)
	if link == "" || err != nil {
		c.report(warning, setURL, "There is no public URL, so chat cards have no link to the page.")
		return
	}
	local := settings.IsLoopback(parsed.Hostname())
	if parsed.Scheme != "https" && !local {
		c.report(problem, setURL, "%s is not HTTPS, so no browser can sign in there.", link)
		return
	}
	client := newClient(nil)
	connection, err := probe(ctx, client, link, parsed.Scheme+"://"+parsed.Host)
	if err != nil {
		c.report(problem, "Check the name, the certificate and the proxy, and that edge has the same APPROVALD_PUBLIC_URL.", "The public URL does not lead to a ready edge: %v", err)
		return
	}
	if err := probeSocket(ctx, client, link); err != nil {
		c.report(problem, "Have the proxy pass WebSocket upgrades on, and name it in APPROVALD_EDGE_TRUSTED_PROXIES.", "The page cannot connect through %s: %v", link, err)
	}
	if err := probePage(ctx, client, link); err != nil {
		c.report(warning, "Give edge the same APPROVALD_PUBLIC_URL, leave its page switched on, and have the proxy pass the path on unchanged.", "Links to approvals do not open: %v", err)
	}
	if connection != nil && time.Until(connection.PeerCertificates[0].NotAfter) < certificateNotice {
		c.report(warning, "Renew it, then reload edge or the proxy.", "The certificate of %s ends at %s.", link, connection.PeerCertificates[0].NotAfter.Local().Format(time.DateTime))
	}
	if local {
		c.report(warning, setURL, "Links to %s open only on this machine.", link)
	}
	c.otherwise("%s leads to a ready edge.", link)
}

func newClient(security *tls.Config) *http.Client {
	return &http.Client{
		Timeout:       probeTimeout,
		Transport:     &http.Transport{TLSClientConfig: security, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// probe reads the body too, since many a web server answers 200 for any path.
// Edge also judges browserOrigin, unless that is empty.
func probe(ctx context.Context, client *http.Client, base, browserOrigin string) (*tls.ConnectionState, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/readyz", nil)
	if err != nil {
		return nil, err
	}
	if browserOrigin != "" {
		request.Header.Set("Origin", browserOrigin)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 80))
	if text := strings.TrimSpace(string(body)); response.StatusCode != http.StatusOK || text != "ok" {
		return nil, fmt.Errorf("%s answers %s with %q", request.URL, response.Status, text)
	}
	return response.TLS, nil
}

// probePage finds a wrong base path, which /readyz and WebSockets do not mind.
func probePage(ctx context.Context, client *http.Client, base string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+"/approve/doctor", nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", request.URL, response.Status)
	}
	return nil
}

func probeSocket(ctx context.Context, client *http.Client, base string) error {
	socket, _, err := websocket.Dial(ctx, base+"/", &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial closes it
	if err != nil {
		return err
	}
	_ = socket.CloseNow()
	return nil
}

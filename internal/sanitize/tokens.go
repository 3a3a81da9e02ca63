package sanitize

import "strings"

// tokenShape is a kind of credential that can be recognised by its prefix.
type tokenShape struct {
	prefix string
	min    int    // the least length of the rest
	extra  string // what the rest may hold besides letters, digits, "_" and "-"
}

// shapesStarting is a switch rather than a map, to cost nothing at start-up and little for each word.
func shapesStarting(c byte) []tokenShape {
	switch c {
	case 'A':
		return shapesUpperA
	case 'G', 'S', 'P', 'N', 'L':
		return shapesUpper
	case 'g':
		return shapesG
	case 's':
		return shapesS
	case 'a', 'd', 'f', 'h', 'l':
		return shapesAToL
	case 'n', 'p', 'r', 't', 'w', 'x', 'y':
		return shapesNToY
	}
	return nil
}

var (
	shapesUpperA = []tokenShape{{"AKIA", 16, ""}, {"ASIA", 16, ""}, {"AIza", 20, ""}, {"AGE-SECRET-KEY-", 20, ""}, {"ATATT", 20, "="}, {"AKCp", 40, ""}}
	shapesUpper  = []tokenShape{{"GOCSPX-", 20, ""}, {"SG.", 30, "."}, {"PMAK-", 20, ""}, {"NRAK-", 20, ""}, {"LTAI", 12, ""}}
	shapesG      = []tokenShape{
		{"ghp_", 10, ""}, {"gho_", 10, ""}, {"ghu_", 10, ""}, {"ghs_", 10, ""}, {"ghr_", 10, ""}, {"github_pat_", 10, ""},
		{"glpat-", 10, "."}, {"gldt-", 20, ""}, {"glrt-", 20, ""}, {"glptt-", 20, ""}, {"glsa_", 20, ""}, {"glc_", 20, "+/="}, {"gsk_", 20, ""},
	}
	shapesS = []tokenShape{
		{"sk-", 8, ""}, {"sk_live_", 10, ""}, {"sk_test_", 10, ""}, {"shpat_", 20, ""}, {"shpss_", 20, ""}, {"sbp_", 20, ""},
		{"sntrys_", 20, "+/="}, {"sntryu_", 20, ""}, {"squ_", 40, ""}, {"sqp_", 40, ""}, {"sb_secret_", 20, ""},
		{"sq0atp-", 20, ""}, {"sq0csp-", 20, ""},
	}
	shapesAToL = []tokenShape{
		{"apv_", 20, ""}, {"apd_", 20, ""}, {"apc_", 20, ""}, // approvald's own: tokens, devices and connections
		{"dop_v1_", 20, ""}, {"doo_v1_", 20, ""}, {"dckr_pat_", 20, ""}, {"dp.pt.", 20, ""}, {"dp.st.", 20, "."}, {"dapi", 32, ""}, {"figd_", 20, ""},
		{"hf_", 30, ""}, {"hvs.", 20, ""}, {"hvb.", 20, ""}, {"lin_api_", 20, ""},
	}
	shapesNToY = []tokenShape{
		{"npm_", 10, ""}, {"ntn_", 20, ""}, {"nvapi-", 20, ""}, {"pplx-", 20, ""}, {"pypi-", 30, ""}, {"pul-", 40, ""},
		{"nfp_", 30, ""}, {"ops_", 40, ""}, {"pscale_pw_", 20, ""}, {"pscale_tkn_", 20, ""}, {"xkeysib-", 40, ""},
		{"r8_", 20, ""}, {"rk_live_", 10, ""}, {"rk_test_", 10, ""}, {"rubygems_", 30, ""}, {"tskey-", 20, ""}, {"tvly-", 20, ""},
		{"whsec_", 20, "+/="}, {"xai-", 30, ""}, {"xapp-", 10, ""}, {"xoxa-", 10, ""}, {"xoxb-", 10, ""}, {"xoxp-", 10, ""},
		{"xoxr-", 10, ""}, {"xoxs-", 10, ""}, {"ya29.", 20, "."},
	}
)

// tokenLength returns the length of the known kind of token that s starts with, or 0.
func tokenLength(s string) int {
	switch {
	case len(s) < len("sk-12345678"):
		return 0
	case strings.HasPrefix(s, "eyJ"):
		return jwtLength(s)
	case isDigit(s[0]):
		return botTokenLength(s, 0)
	case strings.HasPrefix(s, "bot"):
		return botTokenLength(s, len("bot"))
	}
	for _, shape := range shapesStarting(s[0]) {
		if s[1] != shape.prefix[1] || !strings.HasPrefix(s, shape.prefix) {
			continue
		}
		end := skip(s, len(shape.prefix), func(c byte) bool { return isTokenByte(c) || oneOf(c, shape.extra) })
		if rest := strings.TrimRight(s[len(shape.prefix):end], "."); len(rest) >= shape.min && !isWords(shape.prefix, rest) {
			return len(shape.prefix) + len(rest)
		}
	}
	return 0
}

// isWords recognises the names that share a token's prefix, such as npm_config_registry and sk-prod-eu-1.
func isWords(prefix, rest string) bool {
	isAWS := prefix == "AKIA" || prefix == "ASIA"
	return isObjectName(rest) || (isAWS && (!all(rest, isAlnum) || has(rest, isLower) || (!has(rest, isDigit) && readability(rest) > 0.7)))
}

func jwtLength(s string) int {
	end := 0
	for part := range 3 {
		if part > 0 {
			if end == len(s) || s[end] != '.' {
				return 0
			}
			end++
		}
		start := end
		end = skip(s, end, isTokenByte)
		if end-start < 8 {
			return 0
		}
	}
	return end
}

// botTokenLength recognises Telegram's ID:SECRET, whose digits begin at start.
func botTokenLength(s string, start int) int {
	colon := skip(s, start, isDigit)
	if colon-start < 6 || colon == len(s) || s[colon] != ':' {
		return 0
	}
	if end := skip(s, colon+1, isTokenByte); end-colon > 30 && has(s[colon:end], isUpper) {
		return end
	}
	return 0
}

const (
	pemBegin = "-----BEGIN "
	pemEnd   = "-----END "
)

func isBase64Byte(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }

// privateKey finds a PEM private key. The mask ends at the first thing that is not key material, so that
// a made-up block cannot hide commands between its markers.
func (sc *scanner) privateKey(i int) region {
	s := sc.s
	if strings.HasPrefix(s[i+1:], pemBegin) { // a removed line in a diff
		i++
	}
	at := pemMarkerEnd(s, i, pemBegin)
	if at == 0 {
		return region{}
	}
	key := region{i, i}
	for {
		next := skipPEMSpace(s, at)
		if strings.HasPrefix(s[next:], "+"+pemEnd) || strings.HasPrefix(s[next:], "-"+pemEnd) {
			next++
		}
		if end := pemMarkerEnd(s, next, pemEnd); end > 0 && key.end > i {
			return region{i, end}
		}
		if strings.HasPrefix(s[next:], "-") {
			next++
		}
		at = pemLineEnd(s, next)
		if at == next {
			return key
		}
		key.end = at
	}
}

func pemMarkerEnd(s string, i int, marker string) int {
	if !strings.HasPrefix(s[i:], marker) {
		return 0
	}
	end := skip(s, i+len(marker), func(c byte) bool { return isUpper(c) || isDigit(c) || c == ' ' })
	if !strings.Contains(s[i:end], "PRIVATE KEY") || !strings.HasPrefix(s[end:], "-----") {
		return 0
	}
	return end + len("-----")
}

func skipPEMSpace(s string, i int) int {
	for {
		i = skip(s, i, func(c byte) bool { return oneOf(c, " \t\r\n") })
		letter := skip(s, i, func(c byte) bool { return c == '\\' })
		if letter == i || letter == len(s) || !oneOf(s[letter], "nr") {
			return i
		}
		i = letter + 1
	}
}

// pemLineEnd returns the end of the key material at i, or i if what is there could be a command.
func pemLineEnd(s string, i int) int {
	for _, header := range [...]string{"Proc-Type: ", "DEK-Info: "} {
		if strings.HasPrefix(s[i:], header) {
			return skip(s, i+len(header), func(c byte) bool { return isUpper(c) || isDigit(c) || c == ',' || c == '-' })
		}
	}
	end := skip(s, i, isBase64Byte)
	line := s[i:end]
	if line == "" || isPath(line) && len(line) < 60 || strings.Contains(line, "bin/") && strings.Count(line, "/") > 4 {
		return i
	}
	if has(line, isUpper) || strings.HasSuffix(line, "=") || (len(line) >= 16 && !strings.Contains(line, "/")) {
		return end
	}
	return i
}

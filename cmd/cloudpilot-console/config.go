package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cloudpilotconsole/cloudpilot-console/internal/auth"
	"github.com/cloudpilotconsole/cloudpilot-console/internal/loopback"
)

const defaultListen = "127.0.0.1:8080"

// serveCommand holds the server's settings. A variable that is empty counts as unset.
type serveCommand struct {
	Listen    string `env:"CONSOLE_LISTEN" placeholder:"HOST:PORT" help:"The address to listen on. Default: 127.0.0.1:8080."`
	PublicURL string `env:"CONSOLE_PUBLIC_URL" name:"public-url" placeholder:"URL" help:"The address written into commands. HTTPS unless it is loopback. Default: from the listen address."`
	databaseFlags
	AdminKey   string `env:"CONSOLE_ADMIN_KEY" placeholder:"KEY" help:"An admin key of 24 characters or more. Default: the first start makes one and prints it once."`
	TLSCert    string `env:"CONSOLE_TLS_CERT" name:"tls-cert" placeholder:"FILE" help:"A PEM certificate chain, to serve HTTPS."`
	TLSKey     string `env:"CONSOLE_TLS_KEY" name:"tls-key" placeholder:"FILE" help:"Its PEM private key."`
	Samples    toggle `env:"CONSOLE_SAMPLES" help:"Publish the sample releases, which scale nothing. Default: true with the private database, else false."`
	ProfileDir string `env:"CONSOLE_PROFILE_DIR" placeholder:"DIR" help:"A folder of your own profiles, each NAME.yaml."`
	RunnerDir  string `env:"CONSOLE_RUNNER_DIR" placeholder:"DIR" help:"A folder of runners for other platforms, each named like cloudpilot-console_darwin_arm64. Default: runners, beside this program."`
	AgentImage string `env:"CONSOLE_AGENT_IMAGE" placeholder:"IMAGE" help:"Where clusters can pull this console's image, for the lines that install the agent."`
	LogLevel   string `env:"CONSOLE_LOG_LEVEL" placeholder:"LEVEL" help:"debug, info, warn or error. Default: info."`

	TrustedProxies string `env:"CONSOLE_TRUSTED_PROXIES" placeholder:"CIDR,..." help:"The proxies whose X-Forwarded-For says where a failed sign-in came from."`

	OIDCIssuer       string `env:"CONSOLE_OIDC_ISSUER" name:"oidc-issuer" placeholder:"URL" group:"Single sign-on" help:"The OpenID Connect provider that people sign in through."`
	OIDCClientID     string `env:"CONSOLE_OIDC_CLIENT_ID" name:"oidc-client-id" placeholder:"ID" group:"Single sign-on" help:"The console's client ID there."`
	OIDCClientSecret string `env:"CONSOLE_OIDC_CLIENT_SECRET" name:"oidc-client-secret" placeholder:"SECRET" group:"Single sign-on" help:"Its secret, unless it is a public client."`
	OIDCRoles        string `env:"CONSOLE_OIDC_ROLES" name:"oidc-roles" placeholder:"GROUP=ROLE,..." group:"Single sign-on" help:"The role of each group: viewer, reviewer, editor, operator or admin."`
	OIDCGrants       string `env:"CONSOLE_OIDC_GRANTS" name:"oidc-grants" placeholder:"JSON" group:"Single sign-on" help:"A list of more roles, each for a group, a verified email or a domain, and with a selector if it is limited."`
	OIDCGroupsClaim  string `env:"CONSOLE_OIDC_GROUPS_CLAIM" name:"oidc-groups-claim" placeholder:"NAME" group:"Single sign-on" help:"The claim that lists groups. Default: groups."`
	OIDCScopes       string `env:"CONSOLE_OIDC_SCOPES" name:"oidc-scopes" placeholder:"SCOPES" group:"Single sign-on" help:"Scopes beside openid, with spaces between. Default: profile and email, and groups if the provider offers it."`
}

// Validate is called by the flag parser.
func (c *serveCommand) Validate() error {
	// A key that comes from a file or a Secret often ends in a newline, which no header could carry.
	c.AdminKey = strings.TrimSpace(c.AdminKey)
	switch {
	case c.AdminKey != "" && (utf8.RuneCountInString(c.AdminKey) < auth.MinAdminKeyLength || strings.ContainsFunc(c.AdminKey, unicode.IsControl)):
		return fmt.Errorf("CONSOLE_ADMIN_KEY must be one line of %d characters or more", auth.MinAdminKeyLength)
	case (c.TLSCert == "") != (c.TLSKey == ""):
		return errors.New("CONSOLE_TLS_CERT and CONSOLE_TLS_KEY must be set together")
	}
	c.Listen = cmp.Or(c.Listen, defaultListen)
	return nil
}

func (c *serveCommand) oidcConfig() (auth.OIDCConfig, error) {
	config := auth.OIDCConfig{
		Issuer: c.OIDCIssuer, ClientID: c.OIDCClientID, ClientSecret: strings.TrimSpace(c.OIDCClientSecret),
		GroupsClaim: c.OIDCGroupsClaim, Scopes: strings.Fields(c.OIDCScopes),
	}
	if c.OIDCIssuer+c.OIDCClientID+c.OIDCRoles+c.OIDCGrants == "" {
		return config, nil
	}
	issuer, err := url.Parse(c.OIDCIssuer)
	if err != nil || c.OIDCClientID == "" || issuer.Scheme != "https" && !loopback.Is(issuer) {
		return config, errors.New("single sign-on needs an HTTPS address in CONSOLE_OIDC_ISSUER, and CONSOLE_OIDC_CLIENT_ID")
	}
	if config.Roles, err = parseOIDCRoles(c.OIDCRoles); err != nil {
		return config, err
	}
	if config.Grants, err = auth.ParseGrants(c.OIDCGrants, config.Roles); err != nil {
		return config, fmt.Errorf("CONSOLE_OIDC_GRANTS: %w", err)
	}
	if len(config.Roles)+len(config.Grants) == 0 {
		return config, errors.New("single sign-on gives nobody a role: set CONSOLE_OIDC_ROLES or CONSOLE_OIDC_GRANTS")
	}
	return config, nil
}

func parseOIDCRoles(text string) (map[string]auth.Role, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	roles := map[string]auth.Role{}
	for pair := range strings.SplitSeq(text, ",") {
		at := strings.LastIndex(pair, "=")
		role := auth.Role(strings.ToLower(strings.TrimSpace(pair[at+1:])))
		if at < 1 || !slices.Contains(auth.PeopleRoles, role) {
			return nil, fmt.Errorf("CONSOLE_OIDC_ROLES must be like platform=admin,developers=viewer, with roles from %v; "+
				"CONSOLE_OIDC_GRANTS takes selectors", auth.PeopleRoles)
		}
		roles[strings.TrimSpace(pair[:at])] = role
	}
	return roles, nil
}

// trustedProxies returns CIDRs. An address stands for itself alone.
func (c *serveCommand) trustedProxies() (networks []string, err error) {
	for network := range strings.FieldsSeq(strings.ReplaceAll(c.TrustedProxies, ",", " ")) {
		if address, err := netip.ParseAddr(network); err == nil {
			network = netip.PrefixFrom(address, address.BitLen()).String()
		} else if _, err := netip.ParsePrefix(network); err != nil {
			return nil, fmt.Errorf("CONSOLE_TRUSTED_PROXIES must be like 10.0.0.0/8,192.0.2.7, and has %q", network)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

func (c *serveCommand) tlsConfig() (*tls.Config, error) {
	if c.TLSCert == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("read CONSOLE_TLS_CERT and CONSOLE_TLS_KEY: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}

// publicURL never comes from a request: whoever sent that could have a command call their own server.
func (c *serveCommand) publicURL(listening *net.TCPAddr) (string, error) {
	address := strings.TrimSpace(c.PublicURL)
	if address == "" {
		host, _, _ := net.SplitHostPort(c.Listen)
		if listening.IP.IsUnspecified() {
			host = "127.0.0.1"
		}
		derived := url.URL{Scheme: "http", Host: net.JoinHostPort(host, strconv.Itoa(listening.Port))}
		if c.TLSCert != "" {
			derived.Scheme = "https"
		}
		address = derived.String()
	}
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.User != nil || strings.ContainsAny(address, "?#") || parsed.Scheme != "http" && parsed.Scheme != "https":
		return "", errors.New("CONSOLE_PUBLIC_URL must be like https://console.example.com, with no user, query or fragment")
	case !loopback.OrTLS(address):
		return "", fmt.Errorf("commands would call %s without TLS, and they run as cluster-admin: "+
			"set CONSOLE_PUBLIC_URL to an HTTPS address, with CONSOLE_TLS_CERT and CONSOLE_TLS_KEY or a proxy in front", parsed)
	}
	return strings.TrimRight(parsed.String(), "/"), nil
}

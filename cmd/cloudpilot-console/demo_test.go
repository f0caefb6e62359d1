package main

import (
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDemoServesSamplesAndLeavesARealConsoleAlone(t *testing.T) {
	t.Parallel()
	// This stands for a real console's port, and for its database's.
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	temporary := newDataDir(t)
	require.NoError(t, os.Chmod(temporary, 0o711))
	realData := filepath.Join(t.TempDir(), "data")
	p := launchVerb(t, "demo", "--listen=127.0.0.1:0", "TMPDIR="+temporary, "CONSOLE_DATA_DIR="+realData,
		"CONSOLE_LISTEN="+taken.Addr().String(), "CONSOLE_DATABASE_URL=postgres://"+taken.Addr().String()+"/real",
		"CONSOLE_ADMIN_KEY="+adminKey).awaitWelcome()
	key := regexp.MustCompile(`cpc_\S+`).FindString(p.welcome)

	p.call(http.StatusUnauthorized, adminKey, "GET", "/clusters", "")
	names := func(query string) (found []string) {
		reply := p.call(http.StatusOK, key, "GET", "/clusters?"+query, "")
		for _, match := range regexp.MustCompile(`"clusterName":"(.*?)"`).FindAllStringSubmatch(reply, -1) {
			found = append(found, match[1])
		}
		return found
	}
	assert.Len(t, names(""), 12)
	assert.Equal(t, names(""), names("selector=sample%3Dtrue"))
	for condition, wanted := range map[string]string{
		"behind": "sample-search-prod", "pending": "sample-shop-staging", "drifted": "sample-search-staging",
		"unhealthy": "sample-data-staging", "failed": "sample-media-staging",
	} {
		assert.Contains(t, names("condition="+condition), wanted)
		assert.NotContains(t, names("condition="+condition), "sample-shop-prod")
	}
	proposals := p.call(http.StatusOK, key, "GET", "/proposals", "")
	assert.Contains(t, proposals, "sample-editor")
	p.call(http.StatusOK, key, "POST", "/proposals/1/approve", "{}")

	p.client.Jar, err = cookiejar.New(nil)
	require.NoError(t, err)
	_, page := p.browse(p.url+"/sign-in", url.Values{"apiKey": {key}})
	assert.Contains(t, page, "sample-shop-prod")
	assert.Contains(t, page, "This is a demo.")
	home, err := url.Parse(p.url)
	require.NoError(t, err)
	// A browser keeps cookies by host, whatever the port.
	assert.Equal(t, "demo_"+home.Port()+"_console_login", p.client.Jar.Cookies(home)[0].Name)

	assert.Empty(t, p.stop())
	assert.NoDirExists(t, realData)
	left, err := os.ReadDir(temporary)
	require.NoError(t, err)
	assert.Empty(t, left)
}

package loopback

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyTLSOrThisMachineIsSafe(t *testing.T) {
	t.Parallel()
	for address, safe := range map[string]bool{
		"https://example.com": true, "http://LocalHost:8080/path": true, "http://127.0.0.2": true, "http://[::1]:80": true,
		"http://example.com": false, "http://localhost.example.com": false, "http://127.0.0.1@example.com": false,
		"ftp://localhost": false, "127.0.0.1:8080": false, "": false,
	} {
		assert.Equal(t, safe, OrTLS(address), address)
	}
}

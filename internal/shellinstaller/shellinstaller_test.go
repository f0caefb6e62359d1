package shellinstaller

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// These are the bytes that the first release handed out. A change belongs in the runner.
func TestInstallersAreFrozen(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "bfde16c6f1e2ac43b70a17aad0bfe27bdd262867f4d6967eda0d0a0274323741", Connect.SHA256)
	assert.Equal(t, "52762b27299fd1a2db82e4ffa52586b9e019ad89af27e140690962175a31abd2", Exchange.SHA256)
	assert.Equal(t, "0f74ec6e37d7ee4894b720bc566357010cca80e55901c5f22f68108403d6034b", Install.SHA256)
	assert.Equal(t, "e75a9e75258c3ae99bccf6de8b39c41c2ed19922d87ac23c3a5f0b1f057be65d", Uninstall.SHA256)
	assert.Equal(t, "88398dc0bf4a071d0f998b5e5319a1a253752d26d95e4900336298a7f405f45d", Scaleway.SHA256)
}

package web

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
)

// seal encrypts a secret that a form has to send a second time. The key comes from the login's cookie, which
// neither a page nor the database holds. So any replica can open it, and only for this login.
func (v *visit) seal(secret string) string {
	if secret == "" {
		return ""
	}
	return base64.RawURLEncoding.EncodeToString(v.sealer().Seal(nil, nil, []byte(secret), nil))
}

// unseal returns "" for what this login did not seal.
func (v *visit) unseal(sealed string) string {
	encrypted, _ := base64.RawURLEncoding.DecodeString(sealed) // What is damaged does not open.
	secret, _ := v.sealer().Open(nil, nil, encrypted, nil)
	return string(secret)
}

func (v *visit) sealer() cipher.AEAD {
	// These fail only for a wrong size of key.
	key, _ := hkdf.Key(sha256.New, []byte(v.cookie(loginCookie)), nil, "sealed form field", sha256.Size)
	block, _ := aes.NewCipher(key)
	sealer, _ := cipher.NewGCMWithRandomNonce(block)
	return sealer
}

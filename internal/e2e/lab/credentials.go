package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

const (
	certFile   = "server.crt"
	keyFile    = "server.key"
	tokensFile = "tokens.csv"
)

// writeCredentials makes the API server's certificate, an administrator's token, and a kubeconfig with both.
func (c *Cluster) writeCredentials(server string) error {
	cert, key, err := selfSigned()
	if err != nil {
		return err
	}
	const name = "lab"
	token := rand.Text()
	c.Kubeconfig = c.path("kubeconfig")
	return errors.Join(
		os.WriteFile(c.path(certFile), cert, 0o600),
		os.WriteFile(c.path(keyFile), key, 0o600),
		os.WriteFile(c.path(tokensFile), []byte(token+",tester,tester,system:masters\n"), 0o600),
		clientcmd.WriteToFile(clientcmdapi.Config{
			CurrentContext: name,
			Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
			Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: server, CertificateAuthorityData: cert}},
			AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		}, c.Kubeconfig),
	)
}

// connect builds the clients from the kubeconfig.
func (c *Cluster) connect() error {
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}
	if c.Client, err = kubernetes.NewForConfig(config); err != nil {
		return err
	}
	c.Dynamic, err = dynamic.NewForConfig(config)
	return err
}

// selfSigned uses ECDSA, which makes keys and handshakes far cheaper than the API server's own RSA.
func selfSigned() (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "lab"},
		IPAddresses:           []net.IP{net.ParseIP(loopback)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(0, 0, 7),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), keyPEM, err
}

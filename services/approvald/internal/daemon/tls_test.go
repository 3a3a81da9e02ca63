package daemon

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/credentials"

	"github.com/approvald/approvald/internal/settings"
)

// selfSigned writes a certificate for loopback that is its own CA, for servers and clients alike.
func selfSigned(t *testing.T, certFile, keyFile string) (tls.Certificate, *x509.CertPool) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	write(t, certFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
	write(t, keyFile, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})))
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	require.NoError(t, err)
	pool := x509.NewCertPool()
	pool.AddCert(pair.Leaf)
	return pair, pool
}

func TestTLSWithClientCertificatesAndAReloadedServerCertificate(t *testing.T) {
	state := newState(t)
	files := TLSFiles{Cert: state.Path("cert"), Key: state.Path("cert.key"), ClientCA: state.Path("client")}
	_, firstCA := selfSigned(t, files.Cert, files.Key)
	client, _ := selfSigned(t, files.ClientCA, state.Path("client.key"))
	listen := []settings.Address{{Network: "tcp", Target: "127.0.0.1:0", TLS: true}}

	_, err := tryStart(Options{State: state, Listen: listen})
	assert.ErrorContains(t, err, "TLS needs --tls-cert")

	s := serve(t, Options{State: state, Listen: listen, TLS: files})
	reaches := func(roots *x509.CertPool, certificates ...tls.Certificate) bool {
		s.conn = dial(t, s.Addresses()[1], credentials.NewTLS(&tls.Config{RootCAs: roots, Certificates: certificates}))
		_, err := s.ask(s.as("agent"))
		return err == nil
	}
	assert.True(t, reaches(firstCA, client))
	assert.False(t, reaches(firstCA))

	_, secondCA := selfSigned(t, files.Cert, files.Key)
	require.NoError(t, s.Reload())
	assert.False(t, reaches(firstCA, client))
	write(t, files.Cert, "half written")
	assert.ErrorContains(t, s.Reload(), "cannot load the TLS certificate")
	assert.True(t, reaches(secondCA, client))
}

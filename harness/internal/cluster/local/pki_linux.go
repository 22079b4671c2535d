package local

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
)

// An authority signs one cluster's certificates. Its key is never written to a file. Keys are
// ECDSA, because generating an RSA key is slow.
type authority struct {
	cert *x509.Certificate
	key  *ecdsa.PrivateKey
}

// An identity is a certificate for both serving and client authentication. All fields are PEM.
type identity struct{ ca, cert, key []byte }

func newAuthority() (authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return authority{}, err
	}
	config := certutil.Config{CommonName: "podstall", NotBefore: time.Now().Add(-time.Hour)}
	cert, err := certutil.NewSelfSignedCACert(config, key)
	return authority{cert, key}, err
}

func (a authority) issue(name, group string, addresses ...string) (id identity, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return id, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: name, Organization: []string{group}},
		NotBefore:   a.cert.NotBefore,
		NotAfter:    a.cert.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth, x509.ExtKeyUsageServerAuth},
	}
	for _, address := range addresses {
		if ip := net.ParseIP(address); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, address)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.cert, key.Public(), a.key)
	if err != nil {
		return id, err
	}
	id.ca, id.cert = certificatePEM(a.cert.Raw), certificatePEM(der)
	id.key, err = keyutil.MarshalPrivateKeyToPEM(key)
	return id, err
}

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der})
}

func (id identity) kubeconfig(address string) []byte {
	const name = "podstall"
	config := clientcmdapi.NewConfig()
	config.CurrentContext = name
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	config.Clusters[name] = &clientcmdapi.Cluster{Server: "https://" + address, CertificateAuthorityData: id.ca}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{ClientCertificateData: id.cert, ClientKeyData: id.key}
	data, _ := clientcmd.Write(*config) // Only an extension could fail to encode.
	return data
}

// files returns the files that a machine needs to serve with this identity.
func (id identity) files() map[string][]byte {
	return map[string][]byte{addon.CAFile: id.ca, addon.CertFile: id.cert, addon.KeyFile: id.key}
}

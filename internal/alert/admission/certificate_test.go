package admission_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/kedabot/kedabot/internal/alert/admission"
)

func TestARotatedCertificateIsServed(t *testing.T) {
	dir := t.TempDir()
	_, err := admission.TLS(dir)
	require.ErrorContains(t, err, "tls.crt")
	issue := func(host string) (writeKey func()) {
		certificate, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
		require.NoError(t, errors.Join(err, os.WriteFile(filepath.Join(dir, "tls.crt"), certificate, 0o600)))
		return func() { require.NoError(t, os.WriteFile(filepath.Join(dir, "tls.key"), key, 0o600)) }
	}
	issue("first")()
	secure, err := admission.TLS(dir)
	require.NoError(t, err)
	served := func() []string {
		pair, err := secure.GetCertificate(nil)
		require.NoError(t, err)
		return pair.Leaf.DNSNames
	}

	writeKey := issue("second")
	assert.Equal(t, []string{"first"}, served(), "half a rotation")
	writeKey()
	assert.Equal(t, []string{"second"}, served())
}

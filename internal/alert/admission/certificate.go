package admission

import (
	"crypto/tls"
	"path/filepath"
	"sync/atomic"
)

// TLS serves the tls.crt and tls.key in a folder. They are read for each new connection, so rotation needs no restart.
// While the two do not match, the last good pair stays.
func TLS(dir string) (*tls.Config, error) {
	var last atomic.Pointer[tls.Certificate]
	load := func() error {
		pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
		if err == nil {
			last.Store(&pair)
		}
		return err
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		_ = load()
		return last.Load(), nil
	}}, load()
}

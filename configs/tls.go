package configs

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"
)

// certificate reads the keys cert and key, and returns nil if neither is set.
func (s *section) certificate() *tls.Certificate {
	var cert, key []byte
	one(s, "cert", &cert, optional(s.readPEM))
	one(s, "key", &key, optional(s.readPEM))
	switch {
	case cert == nil && key == nil:
	case cert == nil:
		s.refuse("cert", "is missing; cert and key go together")
	case key == nil:
		s.refuse("key", "is missing; cert and key go together")
	default:
		pair, err := tls.X509KeyPair(cert, key)
		if err == nil {
			return &pair
		}
		s.refuse("cert", fmt.Sprintf("%v; cert is a PEM certificate chain, and key its unencrypted private key", err))
	}
	return nil
}

// clientTLS reads a target's tls section, and returns nil if it sets nothing.
func (s *section) clientTLS() *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	one(s, "ca", &config.RootCAs, optional(s.readRoots))
	if pair := s.certificate(); pair != nil {
		config.Certificates = []tls.Certificate{*pair}
	}
	if config.RootCAs == nil && config.Certificates == nil {
		return nil
	}
	return config
}

func (d *decoder) readRoots(text string) (*x509.CertPool, error) {
	content, err := d.readPEM(text)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(content) {
		return nil, errors.New("the file holds no certificate; give one in PEM form")
	}
	return roots, nil
}

// readPEM never quotes the path, which may be a private key pasted in its place.
func (d *decoder) readPEM(text string) ([]byte, error) {
	if strings.Contains(text, "-----BEGIN") {
		return nil, errors.New("takes the path of a PEM file, not its content")
	}
	path, err := d.parsePath(text)
	if err != nil {
		return nil, err
	}
	content, err := d.files.read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w; give the path of a PEM file, absolute or relative to %s", err, d.dir)
	}
	return []byte(decodeText(content)), nil
}

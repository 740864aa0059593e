package draw

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"reflect"
	"slices"
	"strconv"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/safely"
)

// This file tells whether a call could have given an earlier value.

// arguments are those of a call, by their types.
type arguments struct {
	function string
	texts    []string
	numbers  []int
	// names are a certificate's addresses and host names, and issuer the certificate of its CA.
	names  []string
	issuer string
	// digest is as in a Value.
	digest string
}

func readArguments(function string, given []reflect.Value) arguments {
	a := arguments{function: function}
	for _, arg := range given {
		switch v := arg.Interface().(type) {
		case string:
			a.texts = append(a.texts, v)
		case int:
			a.numbers = append(a.numbers, v)
		case []any:
			for _, name := range v {
				a.names = append(a.names, fmt.Sprint(name))
			}
		default:
			a.issuer = string(valueOf(arg).Text)
		}
	}
	// A password stays when the chart asks for another length.
	if a.texts != nil {
		a.digest = Digest(slices.Concat(a.texts, a.names, []string{function, a.issuer, fmt.Sprint(a.numbers)})...)
	}
	return a
}

func (a arguments) allow(value Value) bool {
	text := string(value.Text)
	switch {
	case text == "":
		return false
	case a.function == "randInt":
		number, err := strconv.Atoi(text)
		return err == nil && a.numbers[0] <= number && number < a.numbers[1]
	case a.digest == "", a.digest == value.Arguments:
		return true
	case a.function == "bcrypt":
		return bcrypt.CompareHashAndPassword([]byte(text), []byte(a.texts[0])) == nil
	case a.function == "encryptAES":
		decrypt, _ := originals["decryptAES"].(func(key, text string) (string, error))
		plain := ""
		// It panics on some texts that are no ciphertext.
		return safely.Call(func() (err error) {
			plain, err = decrypt(a.texts[0], text)
			return err
		}) == nil && plain == a.texts[1]
	case kinds[a.function] == Certificate:
		return a.allowCertificate(value)
	}
	return value.Arguments == ""
}

func (a arguments) allowCertificate(value Value) bool {
	certificate, issuer := parseCertificate(string(value.Text)), parseCertificate(a.issuer)
	if a.issuer == "" {
		issuer = certificate
	}
	if certificate == nil || issuer == nil {
		return false
	}
	for _, key := range slices.Concat(a.texts[1:], []string{string(value.Key)}) {
		if _, err := tls.X509KeyPair([]byte(value.Text), []byte(key)); key != "" && err != nil {
			return false
		}
	}
	have, want := slices.Clone(certificate.DNSNames), slices.Clone(a.names)
	for _, address := range certificate.IPAddresses {
		have = append(have, address.String())
	}
	for i, name := range want {
		if address := net.ParseIP(name); address != nil {
			want[i] = address.String()
		}
	}
	slices.Sort(have)
	slices.Sort(want)
	lifetime := certificate.NotAfter.Sub(certificate.NotBefore).Round(time.Hour)
	return certificate.Subject.CommonName == a.texts[0] && slices.Equal(have, want) && lifetime == time.Duration(a.numbers[0])*24*time.Hour &&
		issuer.CheckSignature(certificate.SignatureAlgorithm, certificate.RawTBSCertificate, certificate.Signature) == nil
}

func parseCertificate(text string) *x509.Certificate {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes) // a key is none
	return certificate
}

// DueAt is when two thirds of a certificate's life are over. It is zero for any other draw.
func (c Call) DueAt() time.Time {
	if c.Kind() != Certificate {
		return time.Time{}
	}
	return DueAt(string(c.Text))
}

// DueAt is the same for a text, and zero unless that is a certificate.
func DueAt(text string) time.Time {
	if certificate := parseCertificate(text); certificate != nil {
		return certificate.NotAfter.Add(-certificate.NotAfter.Sub(certificate.NotBefore) / 3)
	}
	return time.Time{}
}

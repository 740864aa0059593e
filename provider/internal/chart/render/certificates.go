package render

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A certificate, its key and its CA work only together. This file decides for each such set whether the one in use stays.

var (
	pemBlock   = regexp.MustCompile(`(?s)(-----BEGIN [^-]+-----)(.*?)(-----END [^-]+-----)`)
	encodedPEM = regexp.MustCompile(`LS0tLS1CRUdJTi[A-Za-z0-9+/]+=*`)
	lineBreak  = regexp.MustCompile(`(?:\r?\n|\\n) *`)
)

func isPEM(text string) bool { return strings.Contains(text, "-----BEGIN ") }

// decodedIfPEM takes a CA bundle out of its base64.
func decodedIfPEM(text string) string {
	return encodedPEM.ReplaceAllStringFunc(text, decoded)
}

// canonicalPEM undoes the indentation or the quoting of a block.
func canonicalPEM(block string) string {
	if !isPEM(block) {
		return ""
	}
	return lineBreak.ReplaceAllString(block, "\n")
}

func laidOutLike(model, block string) string {
	return strings.ReplaceAll(block, "\n", cmp.Or(lineBreak.FindString(model), "\n"))
}

// certificates has the generated blocks of a render.
type certificates map[string]*generatedBlock

type generatedBlock struct {
	// live is the block that is in use in its place, or "".
	fresh, live string
	inSecret    bool
}

// add takes in one field of two renders, and its value in use. A Secret's word counts for more than another object's.
func (c certificates) add(fresh, repeat, live string, inSecret bool) {
	blocks, inUse := pemBlock.FindAllString(fresh, -1), pemBlock.FindAllString(live, -1)
	for i, block := range blocks {
		if strings.Contains(repeat, block) {
			continue
		}
		block = canonicalPEM(block)
		if c[block] == nil {
			c[block] = &generatedBlock{fresh: block}
		}
		if c[block].inSecret = c[block].inSecret || inSecret; c[block].live == "" && len(inUse) == len(blocks) {
			c[block].live = canonicalPEM(inUse[i])
		}
	}
}

// choose returns the blocks to keep, and when the first certificate that is then in use will be due.
func (c certificates) choose(isRotated func(string) bool) (kept map[string]string, renewAt time.Time) {
	kept = map[string]string{}
	for _, set := range c.sets() {
		if !slices.ContainsFunc(set, func(b *generatedBlock) bool { return b.inSecret }) {
			continue
		}
		stays := !slices.ContainsFunc(set, func(b *generatedBlock) bool {
			return isRotated(b.fresh) || !b.isFit() || slices.ContainsFunc(set, func(other *generatedBlock) bool {
				return belongsTo(b.fresh, other.fresh) && !belongsTo(b.live, other.live)
			})
		})
		for _, b := range set {
			inUse := b.fresh
			if stays {
				kept[b.fresh], inUse = b.live, b.live
			}
			if certificate := parseCertificate(inUse); certificate != nil && (renewAt.IsZero() || dueAt(certificate).Before(renewAt)) {
				renewAt = dueAt(certificate)
			}
		}
	}
	return kept, renewAt
}

// sets groups the blocks that belong together.
func (c certificates) sets() (sets [][]*generatedBlock) {
	for _, fresh := range slices.Sorted(maps.Keys(c)) {
		joined := []*generatedBlock{c[fresh]}
		sets = slices.DeleteFunc(sets, func(set []*generatedBlock) bool {
			related := slices.ContainsFunc(set, func(b *generatedBlock) bool { return belongsTo(b.fresh, fresh) || belongsTo(fresh, b.fresh) })
			if related {
				joined = append(joined, set...)
			}
			return related
		})
		sets = append(sets, joined)
	}
	return sets
}

// belongsTo reports whether a block is the key of a certificate, or a certificate that it has signed.
func belongsTo(block, certificate string) bool {
	if own, signer := parseCertificate(block), parseCertificate(certificate); own != nil {
		return signer != nil && own.CheckSignatureFrom(signer) == nil
	}
	_, err := tls.X509KeyPair([]byte(certificate), []byte(block))
	return err == nil
}

// isFit reports whether the block in use can stand for the fresh one.
func (b *generatedBlock) isFit() bool {
	fresh, live := parseCertificate(b.fresh), parseCertificate(b.live)
	if fresh == nil || live == nil {
		return fresh == live && b.live != ""
	}
	return names(fresh) == names(live) && time.Now().Before(dueAt(live))
}

func names(c *x509.Certificate) string {
	return fmt.Sprint(c.Subject.CommonName, slices.Sorted(slices.Values(c.DNSNames)), c.IPAddresses)
}

// dueAt is when two thirds of a certificate's life are over.
func dueAt(c *x509.Certificate) time.Time { return c.NotAfter.Add(-c.NotAfter.Sub(c.NotBefore) / 3) }

func parseCertificate(text string) *x509.Certificate {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes) // a key is none
	return certificate
}

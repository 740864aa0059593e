package render

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"hash/adler32"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Substitution puts the values that are in use in the place of freshly generated ones, wherever a render has those.
type Substitution struct {
	// RenewAt is when the first of the render's generated certificates is due, or zero.
	RenewAt time.Time

	// Each of these leads from what was generated to what is kept. blocks has certificates and keys, without white space.
	words, blocks, checksums map[string]string
	keys                     map[secretKey]string
	// forms has each word in each encoding.
	forms map[string]string
	// varying has the texts that differ between two renders. A short word is replaced only in those.
	varying map[string]bool
	// untold are the keys whose generated part could not be told from the rest.
	untold []generatedKey
}

type secretKey struct{ secret, key, fresh string }

func newSubstitution(variations map[Field]Variation) *Substitution {
	s := &Substitution{
		words: map[string]string{}, checksums: map[string]string{}, forms: map[string]string{}, keys: map[secretKey]string{}, varying: map[string]bool{},
	}
	for _, v := range variations {
		s.varying[v.Ours] = true
	}
	return s
}

// IsEmpty reports whether there is nothing to replace.
func (s *Substitution) IsEmpty() bool { return len(s.words)+len(s.blocks)+len(s.keys) == 0 }

// encodings are what templates can make of a text.
var encodings = []func(string) string{
	func(text string) string { return text }, url.QueryEscape, url.PathEscape, strings.ToUpper, strings.ToLower, jsonEscaped, encoded,
	func(text string) string { return base32.StdEncoding.EncodeToString([]byte(text)) },
	func(text string) string { return fmt.Sprintf("%x", text) },
	func(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) },
	func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) },
	func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(encoded(text)))) },
	func(text string) string { return fmt.Sprintf("%x", sha512.Sum512([]byte(text))) },
	func(text string) string { return fmt.Sprint(adler32.Checksum([]byte(text))) },
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func jsonEscaped(text string) string {
	quoted, _ := json.Marshal(text) // any string can be
	return string(quoted[1 : len(quoted)-1])
}

func (s *Substitution) addWord(fresh, kept string) {
	if _, known := s.words[fresh]; known {
		return
	}
	s.words[fresh] = kept
	for _, encode := range encodings {
		if _, known := s.forms[encode(fresh)]; !known {
			s.forms[encode(fresh)] = encode(kept)
		}
	}
}

// A shorter word may be in a text by chance.
const uniqueWord = 8

// text makes the replacements in one text, also if that is base64.
func (s *Substitution) text(text string) string {
	if kept, ok := s.checksums[text]; ok {
		return kept
	}
	if kept, ok := s.forms[text]; ok && (s.varying[text] || len(text) >= uniqueWord) {
		return kept
	}
	if inner, err := base64.StdEncoding.DecodeString(text); err == nil && len(inner) > 0 {
		if replaced := s.text(string(inner)); replaced != string(inner) {
			return encoded(replaced)
		}
	}
	var pairs []string
	for form, kept := range s.forms {
		if len(form) >= uniqueWord && strings.Contains(text, form) {
			pairs = append(pairs, form, kept)
		}
	}
	isVarying := s.varying[text]
	for _, bundle := range encodedPEM.FindAllString(text, -1) {
		if bundle != text {
			pairs = append(pairs, bundle, s.text(bundle))
		}
	}
	if pairs != nil {
		text = strings.NewReplacer(pairs...).Replace(text)
	}
	if !isVarying && !isPEM(text) {
		return text
	}
	return token.ReplaceAllStringFunc(text, func(word string) string {
		if kept, ok := s.blocks[canonicalPEM(word)]; ok {
			return laidOutLike(word, kept)
		}
		if kept, ok := s.words[word]; ok && isVarying {
			return kept
		}
		return word
	})
}

// object gives an object's body with the replacements.
func (s *Substitution) object(o *object.Object) object.Fields {
	body, _ := object.MapLeaves(map[string]any(o.Body), func(leaf any) any {
		if text, isText := leaf.(string); isText {
			return s.text(text)
		}
		return leaf
	}).(map[string]any)
	for _, field := range []string{"data", "stringData"} {
		for key := range o.Body.StringMap(field) {
			if kept, ok := s.keys[secretKey{o.Name, key, secretValue(o.Body, key)}]; ok && o.Is(object.Secret) {
				if field == "data" {
					kept = encoded(kept)
				}
				object.Fields(body).Set(kept, field, key)
			}
		}
	}
	return body
}

// Apply gives the templates' output as it would be, had they drawn the values that are kept.
func (s *Substitution) Apply(output Output, chart string) (_ Output, err error) {
	if output.Manifest, err = s.manifest(output.Manifest, chart); err != nil {
		return output, err
	}
	output.Notes, output.Hooks = s.text(output.Notes), slices.Clone(output.Hooks)
	for i, hook := range output.Hooks {
		output.Hooks[i] = new(*hook)
		if output.Hooks[i].Manifest, err = s.manifest(hook.Manifest, hook.Path); err != nil {
			return output, err
		}
	}
	return output, nil
}

// manifest leaves the text as it is unless something in it is replaced.
func (s *Substitution) manifest(text, source string) (string, error) {
	objects, err := Parse(text, source)
	changed := false
	for _, o := range objects {
		body := s.object(o)
		changed = changed || !reflect.DeepEqual(body, o.Body)
		maps.Copy(o.Body, body)
	}
	if !changed || err != nil {
		return text, err
	}
	return Serialize(objects)
}

// Package draw has the template functions whose results are random or depend on the clock. A draw is one call of such a
// function. Given its draws and one instant, a render is a pure function, so it can be repeated with the same results.
package draw

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Kind says when a function's earlier result may be used again.
type Kind string

const (
	// Random is a password, a number or a private key. It stays whatever the chart makes of it.
	Random Kind = "random"
	// Salted is a hash or a ciphertext. It stays while it is that of the same text.
	Salted Kind = "salted"
	// Certificate is one with its key. It stays while it has the wanted names, lifetime and issuer.
	Certificate Kind = "certificate"
)

var kinds = map[string]Kind{
	"randAlphaNum": Random, "randAlpha": Random, "randNumeric": Random, "randAscii": Random, "randBytes": Random, "randInt": Random,
	"uuidv4": Random, "shuffle": Random, "genPrivateKey": Random,
	"bcrypt": Salted, "encryptAES": Salted,
	"genCA": Certificate, "genSelfSignedCert": Certificate, "genSignedCert": Certificate,
	"genCAWithKey": Certificate, "genSelfSignedCertWithKey": Certificate, "genSignedCertWithKey": Certificate,
}

// Bytes is text that need not be UTF-8, and so is stored in base64.
type Bytes string

// MarshalText implements encoding.TextMarshaler.
func (b Bytes) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(b)), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Bytes) UnmarshalText(encoded []byte) error {
	decoded, err := base64.StdEncoding.AppendDecode(nil, encoded)
	*b = Bytes(decoded)
	return err
}

// Value is the result of a draw.
type Value struct {
	Text Bytes `json:"text"`
	// Key is a certificate's private key. It is "" for a CA of which only the certificate could be recovered.
	Key Bytes `json:"key,omitempty"`
	// Arguments is a digest of those that the result depends on. It is "" if there are none, or if they are not known.
	Arguments string `json:"arguments,omitempty"`
	// Asked are the numbers that the function was given, such as a length.
	Asked string `json:"asked,omitempty"`
}

// Call is a draw, with where the templates made it.
type Call struct {
	// ID is the same in each render in which the same actions and loop elements lead to the call.
	ID       string `json:"id"`
	Function string `json:"function"`
	File     string `json:"file"`
	// Sites are digests of the actions that led to it, the outermost first.
	Sites []string `json:"sites,omitempty"`
	// TplText is a digest of the text in which it stands, if tpl runs that.
	TplText string `json:"-"`
	// Elements are those of the loops around it, the outermost first.
	Elements []Element `json:"elements,omitempty"`
	// ItemTexts are the texts in those of them that have no name, in lower case.
	ItemTexts []string `json:"-"`
	// ByPosition says that only a count tells it from its neighbours, so that its ID may pass to another draw.
	ByPosition bool `json:"byPosition,omitempty"`
	// InList says that it is made in a loop over numbers. Counted has digests of the items that its number may stand for.
	InList  bool              `json:"-"`
	Counted map[string]string `json:"counted,omitempty"`
	Value   `json:"value"`
	// Replayed says that its value was given to the render.
	Replayed bool `json:"-"`
}

// Element is what a loop was at.
type Element struct {
	// Names has digests of its key, or of the fields that name it. Content is a digest of all of it, which may change in the same element.
	Names   []string `json:"names,omitempty"`
	Content string   `json:"content"`
}

// Label is what it is known by.
func (e Element) Label() string { return cmp.Or(strings.Join(e.Names, ","), e.Content) }

// Is reports whether two are the same item. One may have gained a name, but none that they both have may differ.
func (e Element) Is(other Element) bool {
	ours, theirs := sets.New(e.Names...), sets.New(other.Names...)
	return e.Content == other.Content || len(ours) > 0 && len(theirs) > 0 && (ours.IsSuperset(theirs) || theirs.IsSuperset(ours))
}

// IsFor reports whether a call was made for a loop element that has the given name, and for none within that.
func (c Call) IsFor(name string) bool {
	if len(c.Elements) == 0 || c.ByPosition {
		return false
	}
	isNamed := func(field string) bool {
		return slices.Contains(c.Elements[len(c.Elements)-1].Names, Digest(field, name))
	}
	return slices.ContainsFunc([]string{"", "name", "user", "username"}, isNamed)
}

// ItemOf describes an item of a list.
func ItemOf(item any) Element { return describe(nil, item) }

// Kind is that of its function.
func (c Call) Kind() Kind { return kinds[c.Function] }

// Subchart is the path of the subchart that has its file, as in "/charts/db", or "".
func (c Call) Subchart() string {
	folder, _, _ := strings.Cut(c.File, "/templates/")
	return folder[len(strings.Split(folder, "/")[0]):]
}

// AsksAs reports whether two calls are of one function, with the same numbers as far as those are known.
func (c Call) AsksAs(other Call) bool {
	return c.Function == other.Function && (c.Asked == other.Asked || c.Asked == "" || other.Asked == "")
}

// IsForAnother reports whether two calls were made for loop elements of different names, such as two users.
func (c Call) IsForAnother(other Call) bool {
	return len(c.Elements) == len(other.Elements) &&
		!slices.EqualFunc(c.Elements, other.Elements, func(a, b Element) bool {
			return a.Names == nil || b.Names == nil || slices.ContainsFunc(a.Names, func(name string) bool { return slices.Contains(b.Names, name) })
		})
}

// Replay says what the draws of a render give.
type Replay struct {
	// Now is the time, or zero for the clock's.
	Now time.Time
	// Values are by Call.ID. A call draws anew if it has none, or one that is not right for its arguments.
	Values map[string]Value
	// Candidates are certificates and hashes that a call takes if they are right for it, and its entry in Values is missing or is not.
	Candidates []string
	// StandIns makes a call give a stand-in instead of drawing anew. That is quick, the same each time, and easy to find.
	StandIns bool
	// ExactLength makes a stand-in no longer than the draw would be, and MixedCase gives it capital letters too.
	ExactLength, MixedCase bool
	// SameNumbers makes a call give a stand-in if it is given other numbers than its entry in Values was.
	SameNumbers bool
	// Varied are the calls that give a stand-in which differs from their entry in Values.
	Varied map[string]bool
	// Miscounted are the len actions that give 0 for any list or map, or with Overcounts one too many; and the actions that fail to read a list by position.
	Miscounted map[string]bool
	Overcounts bool
	// MissingKey is given for a private key that is not known.
	MissingKey string
}

// Later is a copy whose time differs in every part, from the year to the fraction of a second.
func (r Replay) Later() Replay {
	r.Now = r.Now.Add(400*24*time.Hour + 7*time.Hour + 7*time.Minute + 7777777*time.Microsecond)
	return r
}

// Varying is a copy in which the given calls give other values than they have.
func (r Replay) Varying(calls []Call) Replay {
	r.StandIns, r.Varied = true, map[string]bool{}
	for _, call := range calls {
		r.Varied[call.ID] = true
	}
	return r
}

// Trace is what a render has asked for.
type Trace struct {
	Calls     []Call
	ReadsTime bool
	// Sites has the digest of each action of the chart that may lead to a draw, whether or not it ran.
	Sites map[string]bool
	// SwitchedOff are the subcharts that the values have turned off, as Call.Subchart spells them.
	SwitchedOff []string
}

// Has reports whether the chart has all the actions that have led to a call.
func (t Trace) Has(call Call) bool {
	return !slices.ContainsFunc(call.Sites, func(site string) bool { return !t.Sites[site] })
}

// IsSwitchedOff reports whether a subchart is one of those, or below one.
func (t Trace) IsSwitchedOff(subchart string) bool {
	return slices.ContainsFunc(t.SwitchedOff, func(off string) bool { return strings.HasPrefix(subchart+"/", off+"/") })
}

// Values gives the results of the calls, for a Replay.
func (t Trace) Values() map[string]Value {
	values := make(map[string]Value, len(t.Calls))
	for _, call := range t.Calls {
		values[call.ID] = call.Value
	}
	return values
}

// Where lists the calls that pass a test.
func (t Trace) Where(test func(Call) bool) []Call {
	return slices.DeleteFunc(slices.Clone(t.Calls), func(call Call) bool { return !test(call) })
}

// Digest is short, and the same for the same texts.
func Digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		hash.Write(fmt.Appendf(nil, "%d:%s", len(text), text))
	}
	return base64.RawURLEncoding.EncodeToString(hash.Sum(nil)[:12])
}

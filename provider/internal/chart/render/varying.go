package render

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	helmrelease "helm.sh/helm/v3/pkg/release"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file lists the fields in which two renders of a chart differ. That shows what is generated if both have the
// same values, and where the secrets end up if one has stand-ins for them.

// Field is a leaf of a render's object or hook. Its zero value stands for the notes.
type Field struct {
	Object *object.Object
	Path   string
}

func (f Field) steps() []string { return strings.Split(f.Path, "\x00") }

func (f Field) String() string {
	if f.Object == nil {
		return "the notes"
	}
	return fmt.Sprintf("%s: %s", f.Object.ID, strings.Join(f.steps(), "."))
}

// Variation is a field's text in each of two renders. A Secret's data is decoded.
type Variation struct {
	Ours, Theirs string
	// IsSecretData says that the field is a key of a Secret.
	IsSecretData bool
}

// Variations compares r with other. alike is false if they also differ in which objects, keys or items there are.
func (r *Result) Variations(other *Result) (found map[Field]Variation, alike bool) {
	found, alike = map[Field]Variation{}, len(r.Objects) == len(other.Objects) && len(r.Hooks) == len(other.Hooks)
	if r.Output.Notes != other.Output.Notes {
		found[Field{}] = Variation{Ours: r.Output.Notes, Theirs: other.Output.Notes}
	}
	for o, twin := range r.allTwins(other) {
		differences(map[string]any(o.Body), map[string]any(twin.Body), nil, func(path []string, reshaped bool) {
			ours, theirs := valueAt(map[string]any(o.Body), path), valueAt(map[string]any(twin.Body), path)
			if reshaped || ours == nil || theirs == nil {
				alike = false
				return
			}
			v := Variation{Ours: fmt.Sprint(ours), Theirs: fmt.Sprint(theirs), IsSecretData: o.Is(object.Secret) && path[0] != "metadata"}
			if v.IsSecretData && path[0] == "data" {
				v.Ours, v.Theirs = decoded(v.Ours), decoded(v.Theirs)
			}
			found[Field{o, strings.Join(path, "\x00")}] = v
		})
	}
	return found, alike
}

func decoded(text string) string {
	content, _ := base64.StdEncoding.DecodeString(text) // the API server refuses what is not base64
	return string(content)
}

// allTwins is Twins for objects and hooks. Two hooks may have one name, so those go by their order.
func (r *Result) allTwins(other *Result) map[*object.Object]*object.Object {
	paired := Twins(r.Objects, other.Objects)
	for i := range min(len(r.Hooks), len(other.Hooks)) {
		if ours, theirs := r.Hooks[i].Object, other.Hooks[i].Object; ours.Source == theirs.Source && ours.Kind == theirs.Kind {
			paired[ours] = theirs
		}
	}
	return paired
}

// Same reports whether the templates gave the same text twice.
func (o Output) Same(other Output) bool {
	return o.Manifest == other.Manifest && o.Notes == other.Notes &&
		slices.EqualFunc(o.Hooks, other.Hooks, func(a, b *helmrelease.Hook) bool { return a.Manifest == b.Manifest })
}

var absoluteTime = regexp.MustCompile(`unixEpoch|InZone`)

// ReadsAbsoluteTime reports whether the templates may print the time in a way that Request.OtherTimeZone does not change.
func (c *Configured) ReadsAbsoluteTime() bool {
	return slices.ContainsFunc(c.files, func(file *loader.BufferedFile) bool {
		return strings.Contains(file.Name, "templates/") && absoluteTime.Match(file.Data)
	})
}

// WithValues is the same chart, with the same subcharts, for a render with other values.
func (c *Configured) WithValues(values Values) *Configured {
	other := *c
	other.Values = values
	return &other
}

// DifferAlike reports whether other differs from text only where a repeat of text does, and so only in what is generated.
func DifferAlike(text, other, repeat string) bool {
	ours, theirs, again := token.FindAllString(text, -1), token.FindAllString(other, -1), token.FindAllString(repeat, -1)
	if len(ours) != len(again) {
		return true
	}
	for i := range min(len(ours), len(theirs)) {
		if ours[i] == again[i] && ours[i] != theirs[i] {
			return false
		}
	}
	return len(ours) == len(theirs)
}

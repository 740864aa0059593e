package load

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// A log or an error may repeat a field that is hidden. This file finds the texts to keep out of those.

// A Secret's shorter values are more often a user's name or a port, and its longer ones a file.
const minPassword, maxPassword = 8, 200

// ownPasswords gives the values of the render's Secrets that are no plain word, and that neither the templates nor another object show.
func (r rendering) ownPasswords() (found []string) {
	var shown strings.Builder
	for _, o := range r.result.Written() {
		if fmt.Fprintln(&shown, o.Name, o.Namespace); isSecret(o) {
			found = append(found, secrecy.SecretData(o.Body)...)
		} else {
			object.Leaves(map[string]any(o.Body), func(leaf any) { fmt.Fprintln(&shown, leaf) })
		}
	}
	return slices.DeleteFunc(found, func(value string) bool {
		isWord := strings.TrimFunc(value, unicode.IsLower) == ""
		return isWord || len(value) < minPassword || len(value) > maxPassword || strings.Contains(shown.String(), value) || r.by.chart.Mentions(value)
	})
}

// foreignTexts is for objects that are hidden whole, of which any text may have come from a secret. It gives the words that the chart, the
// plain values and the objects' names all lack, and each value of a Secret that has one.
func (r rendering) foreignTexts(whole []object.ID) (found []string) {
	t, known := r.by, sets.New[string]()
	plain := secrecy.Replace(t.chart.Values, t.In.SecretValues, func(any, string) any { return "" })
	known.Insert(wordsOf(fmt.Sprint(plain, object.IDs(r.result.Written()), t.release))...)
	for _, file := range t.chart.Files {
		known.Insert(wordsOf(string(file.Data))...)
	}
	foreignIn := func(text string) []string { return slices.DeleteFunc(wordsOf(text), known.Has) }
	for _, o := range r.result.Written() {
		if !slices.Contains(whole, o.ID) {
			continue
		}
		body := maps.Clone(o.Body)
		if isSecret(o) {
			delete(body, "data")
			for _, value := range secrecy.SecretData(o.Body) {
				if foreign := foreignIn(value); len(foreign) > 0 {
					found = slices.Concat(found, foreign, []string{value})
				}
			}
		}
		object.Leaves(map[string]any(body), func(leaf any) {
			text, _ := leaf.(string)
			found = append(found, foreignIn(text)...)
		})
	}
	return secrecy.Long(4, found...)
}

// lookedUpIn gives the values of looked-up Secrets that a hidden field has, alone or amid other text. One that is short, or that the
// chart or the program has in plain, is more often a word, such as a user's name.
func (t templater) lookedUpIn(d render.Difference) (found []string) {
	ours, _ := d.Ours.(string)
	ours += "\n" + secrecy.Decoded(ours)
	for _, data := range t.lookups.secrets {
		for _, value := range data {
			if len(value) >= 4 && strings.Contains(ours, value) && !t.isGiven(value) && !t.chart.Mentions(value) {
				found = append(found, value)
			}
		}
	}
	return found
}

// traces gives the texts by which a message could repeat a hidden field.
func traces(d render.Difference, secrets string) (found []string) {
	ours, isText := d.Ours.(string)
	theirs, _ := d.Theirs.(string)
	switch {
	case d.IsSecretData() && d.Path[0] == "data":
		// A short value that a Secret only passes on is more often a word, such as a user's name.
		return secrecy.Long(minPassword, secrecy.Traces(secrecy.Decoded(ours), secrecy.Decoded(theirs))...)
	case d.IsSecretData():
		return secrecy.Long(minPassword, secrecy.Traces(ours, theirs)...)
	case isText:
		// The API server quotes a value that it refuses.
		return secrecy.Long(4, append(secrecy.Traces(ours, theirs), strconv.Quote(ours))...)
	}
	object.Leaves(d.Path.In(d.Object.Body), func(leaf any) {
		if piece, _ := leaf.(string); strings.Contains(secrets, piece) {
			found = append(found, piece)
		}
	})
	return secrecy.Long(4, append(found, keyTraces(d.Path.In(d.Object.Body), d.Theirs, secrets)...)...)
}

// keyTraces gives the keys that a map has and its twin lacks. Where there is no twin, it gives their long words that are in a secret.
func keyTraces(ours, theirs any, secrets string) (found []string) {
	twin, hasTwin := theirs.(map[string]any)
	switch ours := ours.(type) {
	case []any:
		for _, item := range ours {
			found = append(found, keyTraces(item, nil, secrets)...)
		}
	case map[string]any:
		for key, value := range ours {
			if _, isShared := twin[key]; isShared {
				continue
			} else if hasTwin {
				found = append(found, key)
			}
			inSecrets := slices.DeleteFunc(password.FindAllString(key, -1), func(piece string) bool { return !strings.Contains(secrets, piece) })
			found = slices.Concat(found, inSecrets, keyTraces(value, nil, secrets))
		}
	}
	return found
}

// secretTexts has all secrets that the templates could read, in one text.
func (t templater) secretTexts(draws []draw.Call) string {
	all := t.Secrets.Strings()
	for _, data := range t.lookups.secrets {
		all = slices.AppendSeq(all, maps.Values(data))
	}
	for _, call := range draws {
		all = append(all, string(call.Text))
	}
	return strings.Join(all, "\n")
}

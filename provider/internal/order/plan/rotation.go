package plan

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// This file reads the rules' rotate.

// RotatedKeys lists the keys that a rule rotates, where "" stands for all.
func (r Rule) RotatedKeys() []string {
	switch {
	case r.Rotate == nil || string(r.Rotate) == "null":
		return nil
	case r.RotateKeys == nil:
		return []string{""}
	}
	return r.RotateKeys
}

// Rotation is a hash of the last rotate that the rules give a key of a Secret, or "".
func Rotation(rules []Rule, o *object.Object, key string) (hash string) {
	for _, rule := range rules {
		if rule.covers(key) && o.Is(object.Secret) && rule.Match.Matches(o) {
			hash = fmt.Sprintf("%.8x", sha256.Sum256(rule.Rotate))
		}
	}
	return hash
}

// RotationMark has the Rotation of each of a Secret's keys. The Secret carries that, to tell which rotations it has had.
func RotationMark(rules []Rule, o *object.Object) string {
	hashes := map[string]bool{}
	for _, rule := range rules {
		for _, name := range rule.RotatedKeys() {
			hashes[Rotation(rules, o, name)] = true
		}
	}
	delete(hashes, "")
	return strings.Join(slices.Sorted(maps.Keys(hashes)), ",")
}

// Rotating gives the rules that rotate, with nothing else of them.
func Rotating(rules []Rule) (rotating []Rule) {
	for _, rule := range rules {
		if rule.RotatedKeys() != nil {
			rotating = append(rotating, Rule{Match: rule.Match, Rotate: rule.Rotate, RotateKeys: rule.RotateKeys})
		}
	}
	return rotating
}

// Rotations is what of the rules decides which keys are rotated.
func Rotations(rules []Rule) (content []any) {
	for _, rule := range Rotating(rules) {
		content = append(content, rule.Match.String(), rule.Rotate)
		if rule.RotateKeys != nil {
			content = append(content, rule.RotateKeys)
		}
	}
	return content
}

// IsDone reports whether one of the done rules is this one, for a key of a Secret. Its match may have been edited since, as
// for a new name: then no rule of today's has the old match. o is nil to ask of the rule as a whole.
func (r Rule) IsDone(o *object.Object, key string, done, today []Rule) bool {
	return slices.ContainsFunc(done, func(old Rule) bool {
		sameMatch := func(rule Rule) bool { return rule.RotatedKeys() != nil && rule.Match.String() == old.Match.String() }
		return bytes.Equal(old.Rotate, r.Rotate) && old.covers(key) && (sameMatch(r) || o != nil && old.Match.Matches(o) || !slices.ContainsFunc(today, sameMatch))
	})
}

// RotatesAs reports whether two rules ask for the same rotation.
func (r Rule) RotatesAs(other Rule) bool {
	return r.Match.String() == other.Match.String() && bytes.Equal(r.Rotate, other.Rotate) && slices.Equal(r.RotateKeys, other.RotateKeys)
}

func (r Rule) covers(key string) bool {
	return slices.ContainsFunc(r.RotatedKeys(), func(name string) bool { return name == "" || name == key })
}

// Rotates reports whether any of today's rules asks for a rotation of a key that is not done.
func Rotates(o *object.Object, key string, done, today []Rule) bool {
	return slices.ContainsFunc(today, func(r Rule) bool { return r.covers(key) && r.Match.Matches(o) && !r.IsDone(o, key, done, today) })
}

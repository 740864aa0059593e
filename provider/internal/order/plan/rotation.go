package plan

import (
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
		for _, name := range rule.RotatedKeys() {
			if (name == "" || name == key) && o.Is(object.Secret) && rule.Match.Matches(o) {
				hash = fmt.Sprintf("%.8x", sha256.Sum256(rule.Rotate))
			}
		}
	}
	return hash
}

// RotationMark has the hashes of all its keys. The Secret carries that, to tell which rotations it has had.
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
		if content = append(content, rule.Match.String(), rule.Rotate); rule.RotateKeys != nil {
			content = append(content, rule.RotateKeys)
		}
	}
	return content
}

package crd

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// CheckStored refuses a definition under which the objects that are stored could not be read any more.
func CheckStored(want, live object.Fields) error {
	if scope := live.Str("spec", "scope"); object.Define(want).Namespaced != object.Define(live).Namespaced {
		return fmt.Errorf("%s: spec.scope cannot change from %s while the CRD exists. Save its objects, delete it, and create them again afterwards",
			want.ID(), scope)
	}
	versions := want.List("spec", "versions")
	stranded := slices.DeleteFunc(live.Strings("status", "storedVersions"), func(stored string) bool {
		return versions == nil || slices.ContainsFunc(versions, func(version object.Fields) bool { return version.Str("name") == stored })
	})
	if len(stranded) > 0 {
		return fmt.Errorf("%s drops %s, in which objects may still be stored. First install a chart version that has the old version and the new, "+
			"write each object again, and remove the old one from the CRD's status.storedVersions", want.ID(), text.All(stranded))
	}
	return nil
}

// Describe says what writing want does to live. found says that the release has not shipped it before.
func Describe(want, live object.Fields, found bool) string {
	words := []string{want.ID().String() + " is updated"}
	if found {
		words[0] = want.ID().String() + " exists, and is taken up"
	}
	before, after := object.Define(live).Versions, object.Define(want).Versions
	without := func(these, those []string) []string {
		return slices.DeleteFunc(slices.Clone(these), func(version string) bool { return slices.Contains(those, version) })
	}
	if gained := without(after, before); len(gained) > 0 && live.IsWhole() {
		words = append(words, "it gains "+text.List(gained))
	}
	if lost := without(before, after); len(lost) > 0 {
		words = append(words, "it loses "+text.List(lost))
	}
	return strings.Join(words, "; ")
}

// WithoutUnknownFields gives a CRD less the fields that no CRD can have.
func WithoutUnknownFields(body object.Fields) (object.Fields, error) {
	typed, err := object.Convert[apiextensionsv1.CustomResourceDefinition](body)
	if err != nil {
		return nil, err
	}
	known, err := object.Convert[object.Fields](typed)
	delete(known, "status")
	return known, err
}

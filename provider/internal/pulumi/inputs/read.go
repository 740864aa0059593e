package inputs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/drift"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Field is an entry of the input read.
type Field struct {
	// Group is a pointer because "" is the core group.
	Group     *string `json:"group"`
	Kind      string  `json:"kind"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Path      string  `json:"path"`
}

func validateFields(fields map[string]Field) error {
	var problems []error
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if drift.ParsePath(fields[key].Path) == nil || fields[key].Kind == "" || fields[key].Name == "" {
			problems = append(problems, fmt.Errorf(`input read.%s: expected a kind, a name, and a path such as spec.ports[0].port or data["tls.crt"]`, key))
		}
	}
	return errors.Join(problems...)
}

// Object names the object that has the field. rendered are the chart's, which need no group and no namespace.
func (f Field) Object(rendered []object.ID, namespace string) (object.ID, error) {
	id := object.ID{Kind: f.Kind, Namespace: cmp.Or(f.Namespace, namespace), Name: f.Name}
	if f.Group != nil && *f.Group != "core" {
		id.Group = *f.Group
	}
	own := slices.DeleteFunc(slices.Clone(rendered), func(o object.ID) bool {
		return !strings.EqualFold(o.Kind, f.Kind) || o.Name != f.Name || f.Group != nil && o.Group != id.Group || f.Namespace != "" && o.Namespace != f.Namespace
	})
	builtin, isBuiltin := object.Builtin(f.Kind)
	switch {
	case len(own) == 1:
		return own[0], nil
	case f.Group != nil:
	case isBuiltin:
		id.Group, id.Kind = builtin.Group, builtin.Kind
	default:
		return id, fmt.Errorf("%s %s is not of the chart, and its kind is none of Kubernetes' own, so give its group too", f.Kind, f.Name)
	}
	if !id.IsCustom() && !object.BuiltinNamespaced(id.Kind) {
		id.Namespace = ""
	}
	return id, nil
}

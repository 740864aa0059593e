package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/release"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// Finishing is what happens to the templates' output.
type Finishing struct {
	Namespace    string
	PostRenderer *PostRenderer
	// Scope tells whether an object, of a kind that the chart does not define, is namespaced.
	Scope func(*object.Object) (bool, error)
	// Exclude leaves objects and hooks out. It may be nil.
	Exclude func(*object.Object) bool
	// Patch changes an object or a hook in place, and reports whether it has. It may be nil.
	Patch func(*object.Object) (bool, error)
	// StandIns says that the values hold stand-ins for unknowns, so fields may have the wrong type.
	StandIns bool
}

// Result is a finished render.
type Result struct {
	Output Output
	// Objects have distinct identities, and include the content of crds/.
	Objects  []*object.Object
	Hooks    []Hook
	Excluded []*object.Object
	// Warnings are about the scope of its objects.
	Warnings []string
	// NotesAreHidden says that the notes may depend on a secret.
	NotesAreHidden bool
	// rewritten says that Objects are no longer what Output.Manifest spells.
	rewritten bool
}

// Manifest is the text of the objects for a Helm record, which never lists the CRDs of crds/.
func (r *Result) Manifest() (string, error) {
	if !r.rewritten {
		return r.Output.Manifest, nil
	}
	return Serialize(slices.DeleteFunc(slices.Clone(r.Objects), func(o *object.Object) bool { return o.Preinstalled }))
}

// ExcludedIDs names what was excluded.
func (r *Result) ExcludedIDs() []object.ID { return object.SortedIDs(object.Index(r.Excluded)) }

// Written lists the objects, and then the hooks.
func (r *Result) Written() []*object.Object {
	all := slices.Clone(r.Objects)
	for _, hook := range r.Hooks {
		all = append(all, hook.Object)
	}
	return all
}

// Everything lists what was excluded too.
func (r *Result) Everything() []*object.Object { return append(r.Written(), r.Excluded...) }

// Finish post-renders and parses the templates' output, and gives each object its namespace.
func (c *Configured) Finish(ctx context.Context, output Output, f Finishing) (*Result, error) {
	objects, err := Parse(output.Manifest, c.Helm.Name())
	if err != nil {
		return nil, err
	}
	for _, crd := range c.crds {
		objects = append(objects, crd.Clone())
	}
	if f.PostRenderer != nil {
		if objects, err = f.PostRenderer.run(ctx, c.crdManifest+output.Manifest, objects); err != nil {
			return nil, err
		}
	}
	result := &Result{Output: output, Objects: objects, rewritten: f.PostRenderer != nil}
	if result.Hooks, err = ParseHooks(output.Hooks); err != nil {
		return nil, err
	}
	result.place(f)
	if err := result.patch(f); err != nil {
		return nil, err
	}
	if err := result.check(f); err != nil {
		return nil, err
	}
	return result, result.mergeDuplicates()
}

// ParseHooks decodes the objects of Helm's hooks.
func ParseHooks(hooks []*release.Hook) ([]Hook, error) {
	var parsed []Hook
	for _, hook := range hooks {
		objects, err := Parse(hook.Manifest, hook.Path)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			parsed = append(parsed, Hook{Object: o, helm: hook})
		}
	}
	return parsed, nil
}

// place gives each object its namespace, and applies the exclusions. A kind that is not served is left for check.
func (r *Result) place(f Finishing) {
	definitions := object.Definitions(r.Everything())
	drop := func(o *object.Object, hook bool) bool {
		namespaced, err := f.scope(o, definitions)
		if err != nil {
			namespaced, _ = OfflineScope(o)
		}
		setNamespace(o, namespaced, f.Namespace)
		if f.Exclude == nil || !f.Exclude(o) {
			return false
		}
		r.Excluded, r.rewritten = append(r.Excluded, o), r.rewritten || !hook
		return true
	}
	r.Objects = slices.DeleteFunc(r.Objects, func(o *object.Object) bool { return drop(o, false) })
	r.Hooks = slices.DeleteFunc(r.Hooks, func(h Hook) bool { return drop(h.Object, true) })
}

// check refuses the objects that no cluster would take.
func (r *Result) check(f Finishing) error {
	definitions := object.Definitions(r.Everything())
	var problems []error
	check := func(o *object.Object, hook bool, err error) {
		if !f.StandIns {
			err = errors.Join(err, tidyMetadata(o), checkName(o, hook))
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("%s (%s): %w", o.ID, o.Source, err))
		}
	}
	for _, o := range r.Objects {
		_, err := f.scope(o, definitions)
		r.rewritten = legalize(o.Body) || r.rewritten
		check(o, false, err)
	}
	// A hook's kind may come with an earlier hook, or its event may never happen.
	for _, hook := range r.Hooks {
		legalize(hook.Body)
		check(hook.Object, true, nil)
	}
	return errors.Join(problems...)
}

func (f Finishing) scope(o *object.Object, definitions map[schema.GroupKind]object.Definition) (bool, error) {
	definition, ok := definitions[o.GroupKind()]
	if !ok {
		return f.Scope(o)
	}
	if version := o.Body.GVK().Version; !slices.Contains(definition.Versions, version) {
		return false, fmt.Errorf("its CRD serves %s, not %s; change its apiVersion", strings.Join(definition.Versions, ", "), version)
	}
	return definition.Namespaced, nil
}

// OfflineScope is a Scope for when there is no cluster. It takes an unfamiliar kind as namespaced, as most are.
func OfflineScope(o *object.Object) (bool, error) {
	return o.IsCustom() || object.BuiltinNamespaced(o.Kind), nil
}

func setNamespace(o *object.Object, namespaced bool, fallback string) {
	// A stand-in that a template left unquoted has become a number.
	for field, value := range map[string]*string{"name": &o.Name, "namespace": &o.Namespace} {
		if number, ok := o.Body.Int("metadata", field); ok {
			*value = fmt.Sprint(number)
		}
	}
	if namespaced {
		o.Namespace = cmp.Or(o.Namespace, fallback)
		o.Body.Set(o.Namespace, "metadata", "namespace")
		return
	}
	o.IgnoredNamespace, o.Namespace = o.Namespace, ""
	delete(o.Body.Map("metadata"), "namespace")
}

func checkName(o *object.Object, hook bool) error {
	switch generated := o.Body.Str("metadata", "generateName") != ""; {
	case o.Body.Str("metadata", "name") != "", generated && hook:
		return nil
	case generated:
		return errors.New("only a hook may have generateName in place of metadata.name")
	}
	return errors.New("metadata.name is missing or not a string")
}

func (r *Result) mergeDuplicates() error {
	var problems []error
	first := make(map[object.ID]*object.Object, len(r.Objects))
	r.Objects = slices.DeleteFunc(r.Objects, func(o *object.Object) bool {
		earlier := first[o.ID]
		if earlier == nil {
			first[o.ID] = o
			return false
		}
		if !reflect.DeepEqual(earlier.Body, o.Body) {
			problems = append(problems, fmt.Errorf("%s is rendered twice with different content, by %s and by %s; rename one, or turn one off",
				o.ID, earlier.Source, o.Source))
		}
		r.rewritten = true
		return true
	})
	return errors.Join(problems...)
}

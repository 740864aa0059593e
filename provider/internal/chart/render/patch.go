package render

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"sigs.k8s.io/yaml"

	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

// patch applies the patches. One may change what an object's annotations say about being a hook, so Helm reads those anew.
func (r *Result) patch(f Finishing) error {
	if f.Patch == nil {
		return nil
	}
	var problems []error
	all := slices.Clone(r.Hooks)
	for _, o := range r.Objects {
		all = append(all, Hook{Object: o})
	}
	r.Objects, r.Hooks = nil, nil
	for _, one := range all {
		wasHook := one.helm != nil
		patched, err := f.Patch(one.Object)
		if patched && !one.Preinstalled {
			one.helm, err = asHook(one.Object)
			r.rewritten = r.rewritten || !wasHook || one.helm == nil
		}
		switch {
		case err != nil:
			problems = append(problems, fmt.Errorf("%s (%s): %w", one.ID, one.Source, err))
		case one.helm != nil:
			r.Hooks = append(r.Hooks, one)
		default:
			r.Objects = append(r.Objects, one.Object)
		}
	}
	return errors.Join(problems...)
}

// asHook returns Helm's record of an object as a hook, or nil if it is none.
func asHook(o *object.Object) (*release.Hook, error) {
	if o.Body.Get("metadata", "annotations", object.HelmHook) == nil {
		return nil, nil
	}
	legalize(o.Body)
	if err := tidyMetadata(o); err != nil {
		return nil, err
	}
	spelt, err := yaml.Marshal(o.Body)
	if err != nil {
		return nil, err
	}
	// Helm passes over a file whose name begins with an underscore.
	hooks, _, err := releaseutil.SortManifests(map[string]string{"hook": string(spelt)}, nil, releaseutil.InstallOrder)
	if len(hooks) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("annotation %s is %q; expected events such as pre-install,pre-upgrade",
			object.HelmHook, o.Body.Annotation(object.HelmHook)))
	}
	hooks[0].Path, hooks[0].Manifest = o.Source, string(spelt)
	return hooks[0], nil
}

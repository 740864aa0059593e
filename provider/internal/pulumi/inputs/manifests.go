package inputs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/manifests"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/secrecy"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/strict"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
	"github.com/chartwave/pulumi-chartwave/provider/internal/pulumi/engine"
)

// readManifests takes out of fields the inputs that say where a Manifests has its objects.
func (in *Chart) readManifests(given engine.Value, fields object.Fields, secrets *secrecy.Set) error {
	in.Manifests = &manifests.Source{}
	places := map[string]any{"files": fields["files"], "kustomize": fields["kustomize"]}
	delete(fields, "files")
	delete(fields, "kustomize")
	if !slices.ContainsFunc([]string{"files", "yaml", "objs", "kustomize"}, func(name string) bool { return given.At(name).Plain() != nil }) {
		return errors.New("there are no manifests: give files, yaml, objs or kustomize")
	}
	if in.IsUnknown("files", "yaml", "kustomize") || given.At("objs").Plain() == object.Unknown {
		in.Blind = true
		return nil
	}
	var marked secrecy.Set
	err := errors.Join(strict.Decode(places, in.Manifests), in.readYAML(given.Field("yaml"), &marked), in.readObjs(given.Field("objs"), &marked))
	// A text or an object may be secret as a whole, but what names the object is in the child's URN in any case.
	var names []string
	for _, o := range in.Manifests.Inline {
		names = append(names, o.Body.Str("apiVersion"), o.Kind, o.Namespace, o.Name)
	}
	public := strings.Join(names, "\x00")
	secrets.AddStrings(slices.DeleteFunc(marked.Strings(), func(value string) bool { return strings.Contains(public, value) })...)
	return err
}

func (in *Chart) readYAML(given engine.Value, marked *secrecy.Set) error {
	spelt, ok := given.Plain().(string)
	if !ok && given.Plain() != nil {
		return errors.New("input yaml: expected a string")
	}
	objects, err := render.ParseFile("input yaml", []byte(spelt))
	for _, o := range objects {
		in.Manifests.Inline = append(in.Manifests.Inline, o)
		if given.IsSecret() {
			marked.Add(map[string]any(o.Body))
		}
	}
	if given.IsSecret() {
		return withoutQuotes("input yaml", err)
	}
	return err
}

func (in *Chart) readObjs(given engine.Value, marked *secrecy.Set) error {
	read, err := readValue(given, "objs", marked)
	items, ok := read.([]any)
	if !ok && read != nil {
		return errors.New("input objs: expected a list of objects")
	}
	for i, item := range items {
		body, _ := item.(map[string]any)
		if f := object.Fields(body); object.IsUnknown(item) || object.IsUnknown(f["metadata"]) ||
			object.HasUnknown([]any{f["apiVersion"], f["kind"], f.Get("metadata", "name"), f.Get("metadata", "namespace")}) {
			in.Blind = true
			continue
		}
		name := fmt.Sprintf("input objs[%d]", i)
		objects, problem := render.Objectify(item, name)
		in.Manifests.Inline = append(in.Manifests.Inline, objects...)
		if problem != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, problem))
		}
	}
	return err
}

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const referenceHead = `<!-- Generated from schema.json by "make generate". -->

# Reference

TypeScript and YAML spell an input alike. In Python, a nested input is a dictionary with the names below, or a class such as
` + "`RuleArgs`" + `.
`

// reference writes the manual's page of inputs, outputs and types.
func reference(spec schema.PackageSpec) []byte {
	page := bytes.NewBufferString(referenceHead)
	chart, manifests := spec.Resources["chartwave:index:Chart"], spec.Resources["chartwave:index:Manifests"]
	summary, _, _ := strings.Cut(chart.Description, "\n\n")
	own, shared := maps.Clone(manifests.InputProperties), maps.Clone(chart.InputProperties)
	maps.DeleteFunc(shared, func(name string, input schema.PropertySpec) bool { return !reflect.DeepEqual(input, own[name]) })
	unshared := func(inputs map[string]schema.PropertySpec) map[string]schema.PropertySpec {
		inputs = maps.Clone(inputs)
		maps.DeleteFunc(inputs, func(name string, _ schema.PropertySpec) bool { return shared[name].Description != "" })
		return inputs
	}

	fmt.Fprintf(page, "\n## Chart\n\n%s\n", summary)
	table(page, unshared(chart.InputProperties), chart.RequiredInputs, true)
	summary, _, _ = strings.Cut(manifests.Description, "\n\n")
	fmt.Fprintf(page, "\n## Manifests\n\n%s\n", summary)
	table(page, unshared(own), nil, true)
	page.WriteString("\n## Inputs of both\n")
	table(page, shared, nil, true)
	lacking := slices.DeleteFunc(slices.Clone(chart.Required), func(name string) bool { return slices.Contains(manifests.Required, name) })
	fmt.Fprintf(page, "\n## Outputs\n\nManifests has all but `%s`.\n", strings.Join(lacking, "` and `"))
	table(page, chart.Properties, nil, false)
	page.WriteString("\n## Types\n")
	for _, token := range slices.Sorted(maps.Keys(spec.Types)) {
		kind := spec.Types[token]
		fmt.Fprintf(page, "\n### %s\n\n%s\n", shortName(token), kind.Description)
		table(page, kind.Properties, kind.Required, len(kind.Required) < len(kind.Properties))
	}
	return page.Bytes()
}

// table has a column of defaults for inputs. A description ends with its default, unless that is false or nothing.
func table(page *bytes.Buffer, properties map[string]schema.PropertySpec, required []string, inputs bool) {
	row := func(cells ...string) {
		if !inputs {
			cells = slices.Delete(cells, 4, 5)
		}
		fmt.Fprintf(page, "| %s |\n", strings.Join(cells, " | "))
	}
	page.WriteString("\n")
	row("TypeScript, YAML", "Python", "Go", "Type", "Default", "Meaning")
	row(slices.Repeat([]string{"---"}, 6)...)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property := properties[name]
		meaning, fallback, _ := strings.Cut(strings.ReplaceAll(property.Description, "|", `\|`), " Default: ")
		if slices.Contains(required, name) {
			fallback = "required"
		} else if property.Type == "boolean" {
			fallback = cmp.Or(fallback, "`false`")
		}
		row("`"+name+"`", "`"+python.PyName(name)+"`", "`"+gogen.Title(name)+"`", typeName(property.TypeSpec),
			cmp.Or(strings.TrimSuffix(fallback, "."), "none"), meaning)
	}
}

func typeName(t schema.TypeSpec) string {
	switch {
	case t.Items != nil:
		return "list of " + typeName(*t.Items)
	case t.AdditionalProperties != nil:
		return "map of " + typeName(*t.AdditionalProperties)
	case strings.HasPrefix(t.Ref, "#/types/"):
		return fmt.Sprintf("[%s](#%s)", shortName(t.Ref), strings.ToLower(shortName(t.Ref)))
	case t.Ref != "":
		return strings.ToLower(shortName(t.Ref))
	}
	return t.Type
}

func shortName(token string) string { return token[strings.LastIndexAny(token, ":/")+1:] }

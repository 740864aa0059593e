package main

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// reference writes the manual's page of inputs, outputs and types.
func reference(spec schema.PackageSpec) []byte {
	var page bytes.Buffer
	chart := spec.Resources["chartwave:index:Chart"]
	summary, _, _ := strings.Cut(chart.Description, "\n\n")
	fmt.Fprintf(&page, "<!-- Generated from schema.json by `make generate`. -->\n\n# Reference: `chartwave:index:Chart`\n\n%s\n", summary)
	page.WriteString("\n## Inputs\n")
	table(&page, chart.InputProperties, chart.RequiredInputs)
	page.WriteString("\n## Outputs\n")
	table(&page, chart.Properties, nil)
	page.WriteString("\n## Types\n")
	for _, token := range slices.Sorted(maps.Keys(spec.Types)) {
		fmt.Fprintf(&page, "\n### %s\n\n%s\n", shortName(token), spec.Types[token].Description)
		table(&page, spec.Types[token].Properties, spec.Types[token].Required)
	}
	return page.Bytes()
}

func table(page *bytes.Buffer, properties map[string]schema.PropertySpec, required []string) {
	page.WriteString("\n| Name | Type | Meaning |\n| --- | --- | --- |\n")
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		kind := typeName(properties[name].TypeSpec)
		if slices.Contains(required, name) {
			kind += ", required"
		}
		fmt.Fprintf(page, "| `%s` | %s | %s |\n", name, kind, strings.ReplaceAll(properties[name].Description, "|", `\|`))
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

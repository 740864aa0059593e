// Command generate writes what is derived from schema.json: the Go, Node.js and Python SDKs, the reference and the
// registry's pages. It also brings the schema's examples in line with the manual. Run it at the top of the checkout.
//
//	go run ./provider/cmd/generate DIR
package main

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/cmdutil"

	chartwave "github.com/chartwave/pulumi-chartwave"
)

const tool = "Pulumi's code generator"

// policyAdapter lets a policy pack see a compact chart's objects.
//
//go:embed policy.ts
var policyAdapter []byte

func main() {
	if len(os.Args) != 2 {
		cmdutil.ExitError("usage: generate DIR")
	}
	if err := generate(os.Args[1]); err != nil {
		cmdutil.Exit(err)
	}
}

func generate(root string) error {
	var spec schema.PackageSpec
	if err := json.Unmarshal([]byte(chartwave.Schema), &spec); err != nil {
		return err
	}
	text, err := withExamples(chartwave.Schema, spec)
	if err := cmp.Or(err, json.Unmarshal([]byte(text), &spec)); err != nil {
		return err
	}
	// Each generator writes into the package that it is given, so each gets its own.
	bind := func() (*schema.Package, error) {
		pkg, diagnostics, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
		if diagnostics.HasErrors() {
			err = errors.Join(err, diagnostics)
		}
		return pkg, err
	}
	generators := map[string]func(*schema.Package) (map[string][]byte, error){
		"sdk/go": func(pkg *schema.Package) (map[string][]byte, error) { return gogen.GeneratePackage(tool, pkg, nil) },
		"sdk/python": func(pkg *schema.Package) (map[string][]byte, error) {
			files, err := python.GeneratePackage(tool, pkg, nil, nil)
			if err == nil {
				// The generated pyproject.toml names one.
				files["README.md"] = []byte(spec.Description + "\n")
			}
			return files, err
		},
		"sdk/nodejs": func(pkg *schema.Package) (map[string][]byte, error) {
			return nodejs.GeneratePackage(tool, pkg, map[string][]byte{"policy.ts": policyAdapter}, nil, false, nil)
		},
	}
	for _, folder := range slices.Sorted(maps.Keys(generators)) {
		pkg, err := bind()
		if err != nil {
			return fmt.Errorf("bind schema.json: %w", err)
		}
		files, err := generators[folder](pkg)
		if err != nil {
			return fmt.Errorf("generate %s: %w", folder, err)
		}
		if err := write(filepath.Join(root, folder), files); err != nil {
			return err
		}
	}
	pages, err := registryPages(spec)
	if err != nil {
		return err
	}
	pages["reference.md"] = reference(spec)
	return errors.Join(write(filepath.Join(root, "docs"), pages), write(root, map[string][]byte{"schema.json": []byte(text)}))
}

func write(folder string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
			return err
		}
	}
	return nil
}

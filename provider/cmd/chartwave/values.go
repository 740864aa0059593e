package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/fetch"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
)

// valueFlags are Helm's flags for values. Files go through the provider's own reader, so both see the same.
type valueFlags struct {
	files, json, set, setString, setFile, setLiteral []string
}

func (v *valueFlags) register(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&v.files, "values", "f", nil, "a values file, a URL, or - for standard input")
	flags.StringArrayVar(&v.set, "set", nil, "set values: key1=a,key2=b")
	flags.StringArrayVar(&v.setString, "set-string", nil, "set values as strings")
	flags.StringArrayVar(&v.json, "set-json", nil, "set values from JSON")
	flags.StringArrayVar(&v.setFile, "set-file", nil, "set values from the content of files: key=path")
	flags.StringArrayVar(&v.setLiteral, "set-literal", nil, "set one value, as it is")
}

// merge applies the flags in Helm's order.
func (v *valueFlags) merge(stdin io.Reader) (render.Values, error) {
	read := func(path string) ([]byte, error) {
		switch {
		case path == "-":
			return io.ReadAll(stdin)
		case strings.Contains(path, "://"):
			return fetch.ReadURL(path)
		}
		return os.ReadFile(path)
	}
	merged := render.Values{}
	for _, path := range v.files {
		content, err := read(path)
		if err != nil {
			return nil, err
		}
		values, err := render.ParseValues(path, content)
		if err != nil {
			return nil, err
		}
		merged = render.MergeValues(merged, values)
	}
	fromFile := func(setting string, into map[string]any) error {
		return render.SetFile(setting, into, func(path []rune) (any, error) {
			content, err := read(string(path))
			return string(content), err
		})
	}
	for _, flag := range []struct {
		name     string
		settings []string
		parse    func(string, map[string]any) error
	}{
		{"--set-json", v.json, render.SetJSON}, {"--set", v.set, render.Set}, {"--set-string", v.setString, render.SetString},
		{"--set-file", v.setFile, fromFile}, {"--set-literal", v.setLiteral, render.SetLiteral},
	} {
		for _, setting := range flag.settings {
			if err := flag.parse(setting, merged); err != nil {
				return nil, fmt.Errorf("%s %s: %w", flag.name, setting, err)
			}
		}
	}
	return merged, nil
}

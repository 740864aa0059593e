package render

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/draw"
	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/taint"
)

// This file runs the templates, in a worker. It uses Helm 4's engine, since that lets a function be replaced, and gives
// it the chart and the values as Helm 3 has them.

// maxOmitted limits the files that a render goes on without.
const maxOmitted = 8

// execute returns the text of each template, and what they have drawn even if they fail.
func execute(work job, lookup template.FuncMap) (message, error) {
	for omitted := []string(nil); ; {
		recorder, functions := draw.NewRecorder(work.Replay), template.FuncMap{"has": has, "mustHas": has}
		log := taint.Log{Altered: work.Altered, File: recorder.File}
		if work.LogsCalls {
			functions = log.Functions(functions)
			recorder.Index, _ = functions["index"].(func(...any) (any, error))
		}
		maps.Copy(functions, lookup)
		files, err := executeWith(work, functions, recorder, recorder.Instrument, omitted)
		switch {
		case err == nil:
			return message{Rendered: files, Trace: recorder.Trace, Calls: log.Calls, Omitted: omitted}, checkRenderSize(files)
		case work.OmitsFailures && recorder.File() != "" && len(omitted) < maxOmitted:
			omitted = append(omitted, recorder.File())
			continue
		}
		// The error of the files as they are has the right columns.
		if plainErr := plainError(work, functions); plainErr != nil {
			err = plainErr
		}
		return message{Trace: recorder.Trace}, err
	}
}

func plainError(work job, functions template.FuncMap) error {
	_, err := executeWith(work, functions, draw.NewRecorder(work.Replay), func(_, text string) string { return text }, nil)
	return err
}

func executeWith(
	work job, functions template.FuncMap, recorder *draw.Recorder, rewrite func(file, text string) string, omitted []string,
) (map[string]string, error) {
	loaded, err := loader.LoadFiles(work.Files)
	if err != nil {
		return nil, err
	}
	given, _ := work.Values.unpack().(Values)
	declared := subcharts(loaded, "")
	if err := chartutil.ProcessDependenciesWithMerge(loaded, given); err != nil {
		return nil, err
	}
	enabled := subcharts(loaded, "")
	recorder.SwitchedOff = slices.DeleteFunc(declared, func(subchart string) bool { return slices.Contains(enabled, subchart) })
	offered := chartutil.DefaultCapabilities.Copy()
	offered.KubeVersion, offered.APIVersions = work.Capabilities.KubeVersion, work.Capabilities.APIVersions
	top, err := chartutil.ToRenderValuesWithSchemaValidation(loaded, given, work.Release, offered, work.SkipSchema)
	if err != nil {
		return nil, err
	}
	if work.Capabilities.Unavailable != nil {
		top["Capabilities"] = partialCapabilities{offered, partialAPIs(offered.APIVersions)}
		unavailableAPIs = work.Capabilities.Unavailable
	}
	values, _ := top["Values"].(chartutil.Values)
	top["Values"] = common.Values(values)

	converted := forEngine(loaded, rewrite, omitted)
	// The engine begins with the deepest file.
	first := "templates/" + strings.Repeat("first/", 200) + "file"
	converted.Templates = append(converted.Templates, &common.File{Name: first, Data: []byte("{{ chartwaveBegin . }}")})
	all := maps.Clone(functions)
	maps.Copy(all, recorder.Functions())
	all["chartwaveBegin"] = func(scope map[string]any) string {
		restoreTypes(scope, loaded)
		return ""
	}
	files, err := engine.Engine{CustomTemplateFuncs: all}.RenderWithContext(context.Background(), converted, common.Values(top))
	delete(files, path.Join(loaded.ChartFullPath(), first))
	return files, err
}

// subcharts lists those that a chart declares, at any depth, as draw.Call.Subchart spells them.
func subcharts(c *chart.Chart, at string) (paths []string) {
	for _, declared := range c.Metadata.Dependencies {
		own := at + "/charts/" + cmp.Or(declared.Alias, declared.Name)
		paths = append(paths, own)
		for _, subchart := range c.Dependencies() {
			if subchart.Name() == declared.Name {
				paths = append(paths, subcharts(subchart, own)...)
			}
		}
	}
	return paths
}

// forEngine has what the engine reads of a chart. An omitted file still gives its definitions, as one that begins with "_" does.
func forEngine(c *chart.Chart, rewrite func(file, text string) string, omitted []string) *chart4.Chart {
	converted := &chart4.Chart{Metadata: &chart4.Metadata{Name: c.Name(), Type: c.Metadata.Type}}
	for _, file := range c.Files {
		converted.Files = append(converted.Files, &common.File{Name: file.Name, Data: file.Data})
	}
	for _, file := range c.Templates {
		name, full := file.Name, path.Join(c.ChartFullPath(), file.Name)
		if slices.Contains(omitted, full) {
			name = path.Join(path.Dir(name), "_"+path.Base(name))
		}
		converted.Templates = append(converted.Templates, &common.File{Name: name, Data: []byte(rewrite(full, string(file.Data)))})
	}
	for _, subchart := range c.Dependencies() {
		converted.AddDependency(forEngine(subchart, rewrite, omitted))
	}
	return converted
}

// restoreTypes gives .Chart and .Values the types that they have in Helm 3, which templates can tell from Helm 4's.
func restoreTypes(scope map[string]any, c *chart.Chart) {
	scope["Chart"] = struct {
		chart.Metadata
		IsRoot bool
	}{*c.Metadata, c.IsRoot()}
	if values, ok := scope["Values"].(common.Values); ok {
		scope["Values"] = chartutil.Values(values)
	}
	subscopes, _ := scope["Subcharts"].(map[string]any)
	for _, subchart := range c.Dependencies() {
		if subscope, ok := subscopes[subchart.Name()].(map[string]any); ok {
			restoreTypes(subscope, subchart)
		}
	}
}

// partialCapabilities is .Capabilities for a cluster in which some APIs do not answer.
type partialCapabilities struct {
	*chartutil.Capabilities
	APIVersions partialAPIs
}

// unavailableAPIs are those of the worker's present job. partialAPIs cannot hold them, since templates go through it as a list.
var unavailableAPIs []string

var mustHas, _ = sprig.TxtFuncMap()["mustHas"].(func(needle, list any) (bool, error))

// has is the template function, which must not find a partial list lacking.
func has(needle, list any) (bool, error) {
	if apis, isPartial := list.(partialAPIs); isPartial {
		return apis.Has(fmt.Sprint(needle))
	}
	return mustHas(needle, list)
}

type partialAPIs []string

// Has is the method that templates call.
func (apis partialAPIs) Has(api string) (bool, error) {
	for _, unavailable := range unavailableAPIs {
		if !slices.Contains(apis, api) && strings.HasPrefix(api, unavailable+"/") {
			return false, fmt.Errorf("the API %s does not answer, so it is not known whether the cluster has %s. "+
				"Repair its server, or name that in the input apiVersions", unavailable, api)
		}
	}
	return slices.Contains(apis, api), nil
}

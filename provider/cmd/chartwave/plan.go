package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/chartwave/pulumi-chartwave/provider/internal/report/explain"
)

type planFlags struct {
	chartFlags
	why, outputStyle string
}

func planCommand() *cobra.Command {
	var p planFlags
	command := &cobra.Command{
		Use:   "plan [NAME] CHART",
		Short: "Print a chart's hooks and waves, in the order of an up",
		Long: "Print a chart's hooks and waves, in the order of an up. It takes most arguments of `helm template`,\n" +
			"and fails on a cycle or a bad annotation. In place of a chart it takes a file, a glob or a folder of manifests,\n" +
			"or a folder for Kustomize.",
		Example: "  chartwave plan shop ./shop -n shop -f values.yaml\n  chartwave plan ./shop --why Deployment/web\n" +
			"  chartwave plan ./shop -o dot | dot -Tsvg > plan.svg",
		Args: cobra.RangeArgs(1, 2),
		RunE: p.run,
	}
	flags := command.Flags()
	p.register(flags)
	flags.StringVar(&p.why, "why", "", "explain what comes before one object, given as `KIND/NAME` or KIND/NAMESPACE/NAME")
	flags.StringVarP(&p.outputStyle, "output", "o", "text", "text, json, dot or mermaid")
	return command
}

func (p *planFlags) run(command *cobra.Command, args []string) error {
	write, ok := explain.Formats[p.outputStyle]
	switch {
	case !ok:
		return fmt.Errorf("--output is %q; expected text, json, dot or mermaid", p.outputStyle)
	case p.why != "" && p.outputStyle != "text":
		return errors.New("--why prints text only; -o json has every dependency")
	}
	result, err := p.check(command, args)
	if err != nil {
		return err
	}
	loaded := result.Facts.Loaded
	name, version := loaded.ChartVersion()
	report := &explain.Report{
		Release: loaded.Release, Chart: name + "-" + version,
		Install: result.Facts.Decision.Install, Plan: result.Checked.Plan, Hooks: loaded.Hooks, Settings: p.in.Hooks,
	}
	if result.Facts.In.Manifests != nil {
		report.Chart = p.source.Chart
	}
	var out string
	if p.why == "" {
		out = write(report)
	} else if out, err = report.Why(p.why); err != nil {
		return err
	}
	_, err = io.WriteString(command.OutOrStdout(), out)
	return err
}

package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/chartwave/pulumi-chartwave/provider/internal/chart/render"
	"github.com/chartwave/pulumi-chartwave/provider/internal/common/text"
	"github.com/chartwave/pulumi-chartwave/provider/internal/kube/object"
)

func templateCommand() *cobra.Command {
	var flags chartFlags
	command := &cobra.Command{
		Use:   "template [NAME] CHART",
		Short: "Print a chart's objects and hooks as they would be sent",
		Long: "Print a chart's objects in the order of an up, and then its hooks, with all rules applied. It takes the arguments of `plan`.\n" +
			"An up adds its own annotations for bookkeeping, and runs the program's transforms.",
		Example: "  chartwave template shop ./shop -n shop --rules rules.yaml",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, args []string) error {
			result, err := flags.check(command, args)
			if err != nil {
				return err
			}
			var objects []*object.Object
			for _, node := range result.Checked.Plan.Objects() {
				objects = append(objects, result.Facts.AsSent(node))
			}
			for _, hook := range result.Facts.Loaded.Hooks {
				if !flags.in.Hooks.Disabled {
					objects = append(objects, hook.Object)
				}
			}
			for _, o := range objects {
				o.Source = text.Line(o.Source)
			}
			manifest, err := render.Serialize(objects)
			if err == nil {
				_, err = io.WriteString(command.OutOrStdout(), manifest)
			}
			return err
		},
	}
	flags.register(command.Flags())
	return command
}

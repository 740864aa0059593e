// A database, a migration hook and six services. `pulumi config set tag 1.28` upgrades them two at a time.
package main

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/chartwave/pulumi-chartwave/sdk/go/chartwave"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		shop, err := chartwave.NewChart(ctx, "shop", &chartwave.ChartArgs{
			Chart:           pulumi.String("../charts/shop"),
			Namespace:       pulumi.String("shop"),
			CreateNamespace: pulumi.Bool(true),
			Values:          pulumi.Map{"tag": pulumi.String(cmp.Or(config.Get(ctx, "tag"), "1.27"))},
			UnsetValues:     pulumi.ToStringArray([]string{"resources.limits"}),
			Rules: chartwave.RuleArray{chartwave.RuleArgs{
				Match:     chartwave.MatchArgs{Kind: pulumi.String("Deployment")},
				DependsOn: chartwave.MatchArray{chartwave.MatchArgs{Subchart: pulumi.String("database")}},
			}},
			Rollout: chartwave.RolloutArgs{MaxParallel: pulumi.Int(2)},
			Hooks:   chartwave.HooksArgs{AfterReady: pulumi.Bool(true)},
		})
		if err != nil {
			return err
		}
		ctx.Export("notes", shop.Notes)
		ctx.Export("current", shop.AllCurrent.Status())
		return nil
	})
}

"""A database, a migration hook and six services. `pulumi config set tag 1.28` upgrades them two at a time."""

import pulumi
import pulumi_chartwave as chartwave

config = pulumi.Config()

shop = chartwave.Chart(
    "shop",
    chart="../charts/shop",
    namespace="shop",
    create_namespace=True,
    values={"tag": config.get("tag", "1.27"), "apiKey": config.get_secret("apiKey")},
    unset_values=["resources.limits"],
    # A nested input is a typed dictionary, or a class.
    rules=[{"match": {"kind": "Deployment"}, "depends_on": [{"subchart": "database"}]}],
    rollout=chartwave.RolloutArgs(max_parallel=2),
    hooks={"after_ready": True},
)

pulumi.export("notes", shop.notes)
pulumi.export("current", shop.all_current.status)

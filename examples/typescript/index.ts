// A database, a migration hook and six services. `pulumi config set tag 1.28` upgrades them two at a time.
import * as chartwave from "@chartwave/pulumi";
import * as pulumi from "@pulumi/pulumi";

const shop = new chartwave.Chart("shop", {
    chart: "../charts/shop",
    namespace: "shop",
    createNamespace: true,
    values: { tag: new pulumi.Config().get("tag") ?? "1.27" },
    unsetValues: ["resources.limits"],
    rules: [{ match: { kind: "Deployment" }, dependsOn: [{ subchart: "database" }] }],
    rollout: { maxParallel: 2 },
    hooks: { afterReady: true },
});

export const notes = shop.notes;
export const current = shop.allCurrent.status;

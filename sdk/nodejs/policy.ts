// Copied into the SDK from provider/cmd/generate/policy.ts. Edit that file, and run `make generate`.

const review = "chartwave:index:Review";

/**
 * Makes a pack's policies on `kubernetes:*` types check and remediate the objects of compact charts too:
 * `policies: withCompactCharts([...])`. A policy on the whole stack is left as it is.
 */
export function withCompactCharts<Policies extends object[]>(policies: Policies): Policies {
    return policies.map((policy: any) => {
        const adapted = { ...policy };
        if (policy.validateResource) {
            adapted.validateResource = [policy.validateResource].flat().map(adaptValidation);
        }
        if (policy.remediateResource) {
            adapted.remediateResource = adaptRemediation(policy.remediateResource);
        }
        return adapted;
    }) as Policies;
}

function adaptValidation(validate: Function) {
    return async (args: any, report: (message: string, urn?: string) => void) => {
        if (args.type !== review) {
            return validate(args, report);
        }
        await forEachObject(args, (key, object) => validate(object, (message: string, urn?: string) => report(`${key}: ${message}`, urn)));
        // The policy may know the Review itself.
        try {
            await validate({ ...args, notApplicable }, report);
        } catch (error) {
            if (error !== notApplicable) {
                throw error;
            }
        }
    };
}

function adaptRemediation(remediate: Function) {
    return async (args: any) => {
        if (args.type !== review) {
            return remediate(args);
        }
        let changed = false;
        await forEachObject(args, async (key, object) => {
            const props = await remediate(object);
            if (props) {
                args.props[key] = props;
                changed = true;
            }
        });
        return changed ? args.props : undefined;
    };
}

// Pulumi's own would set the policy aside for the whole Review.
function notApplicable(): never {
    throw notApplicable;
}

// Gives each of the Review's objects as the resource that it would be. Hooks are left out, since each has a resource of its type.
async function forEachObject(args: any, visit: (key: string, object: any) => unknown) {
    const errors: unknown[] = [];
    for (const key of Object.keys(args.props).filter((key) => key.includes(" ") && !/^(hook|delete|secret) /.test(key))) {
        try {
            const props = args.props[key];
            if (props?.kind) {
                await visit(key, asResource(args, key, props));
            }
        } catch (error) {
            // A value that a preview does not know must not keep the other objects from being checked.
            if (error !== notApplicable) {
                errors.push(error);
            }
        }
    }
    if (errors.length > 0) {
        throw errors[0];
    }
}

function asResource(args: any, key: string, props: any) {
    const type = `kubernetes:${props.apiVersion.includes("/") ? "" : "core/"}${props.apiVersion}:${props.kind}`;
    const isType = (resourceClass: any) => resourceClass?.__pulumiType === type || resourceClass?.isInstance?.({ __pulumiType: type }) === true;
    return {
        ...args,
        type,
        props,
        name: `${args.name}:${key.slice(key.indexOf(" ") + 1)}`,
        isType,
        asType: (resourceClass: any) => (isType(resourceClass) ? props : undefined),
        notApplicable,
    };
}

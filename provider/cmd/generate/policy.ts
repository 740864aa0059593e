// Copied into the SDK from provider/cmd/generate/policy.ts. Edit that file, and run `make generate`.

const review = "chartwave:index:Review";

// These have as much of @pulumi/policy's types as is used here, so that the SDK does not depend on that package.
type Props = Record<string, unknown>;
type Report = (message: string, urn?: string) => void;
type Validation = (args: Args, report: Report) => unknown;
type Remediation = (args: Args) => unknown;

interface Policy {
    validateResource?: Validation | Validation[];
    remediateResource?: Remediation;
}

interface ResourceClass {
    __pulumiType?: string;
    isInstance?(resource: object): boolean;
}

interface Args {
    type: string;
    name: string;
    props: Props;
    isType(resourceClass: ResourceClass): boolean;
    asType(resourceClass: ResourceClass): Props | undefined;
    notApplicable(): never;
}

/**
 * Makes a pack's policies on `kubernetes:*` types check and remediate the objects of compact charts too:
 * `policies: withCompactCharts([...])`. A policy on the whole stack is left as it is.
 */
export function withCompactCharts<Policies extends object[]>(policies: Policies): Policies {
    return policies.map((policy: Policy) => {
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

function adaptValidation(validate: Validation): Validation {
    return async (args, report) => {
        if (args.type !== review) {
            await validate(args, report);
            return;
        }
        await forEachObject(args, (key, object) => validate(object, (message, urn) => report(`${key}: ${message}`, urn)));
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

function adaptRemediation(remediate: Remediation): Remediation {
    return async (args) => {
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
async function forEachObject(args: Args, visit: (key: string, object: Args) => unknown): Promise<void> {
    const errors: unknown[] = [];
    for (const key of Object.keys(args.props).filter((key) => key.includes(" ") && !/^(hook|delete|secret) /.test(key))) {
        try {
            const props = args.props[key] as Props | undefined;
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

function asResource(args: Args, key: string, props: Props): Args {
    const apiVersion = String(props.apiVersion);
    const type = `kubernetes:${apiVersion.includes("/") ? "" : "core/"}${apiVersion}:${props.kind}`;
    const isType = (resourceClass: ResourceClass) => resourceClass?.__pulumiType === type || resourceClass?.isInstance?.({ __pulumiType: type }) === true;
    return {
        ...args,
        type,
        props,
        name: `${args.name}:${key.slice(key.indexOf(" ") + 1)}`,
        isType,
        asType: (resourceClass) => (isType(resourceClass) ? props : undefined),
        notApplicable,
    };
}

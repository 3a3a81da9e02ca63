package programs

import pb "github.com/approvald/approvald/proto/approvald/v1"

const (
	infrastructureDelete = pb.Risk_RISK_INFRASTRUCTURE_DELETE
	recursiveDelete      = pb.Risk_RISK_RECURSIVE_DELETE
)

// cloudRisks also has containers, hosting and infrastructure tools.
var cloudRisks = []riskRow{
	{names: "terraform tofu terragrunt", dryRun: "-help", flags: flags(
		raise(infrastructureDelete, "").on("destroy destroy-all").notOn("plan"),
		raise(infrastructureDelete, "").on("apply").with("-destroy --destroy -auto-approve --auto-approve -replace"),
		raise(infrastructureDelete, "state rm|push").without("-dry-run"),
		raise(infrastructureDelete, "workspace delete"),
		raise(credentialRead, "output").on(secretNames),
		raise(credentialRead, "state pull"),
		raise(infrastructureDelete, "taint"),
		raise(infrastructureDelete, "force-unlock"),
	)},
	{names: "pulumi", dryRun: "--preview-only", flags: flags(
		raise(infrastructureDelete, "destroy|down"), raise(infrastructureDelete, "stack|state rm|delete"), raise(infrastructureDelete, "up").with("-y --yes"),
		raise(credentialRead, "").with("--show-secrets"),
	)},
	{names: "cdk aws-cdk cdktf sam serverless sls sst vagrant azd amplify kubeadm k0s talosctl", flags: flags(raise(infrastructureDelete, "destroy|delete|remove|down|reset|terminate"))},
	{names: "kubectl oc k microk8s", values: "-n --namespace --context --kubeconfig -o --output -f -l --replicas", flags: flags(
		raise(infrastructureDelete, "delete|drain|delete-project"),
		raise(infrastructureDelete, "replace").with("--force"),
		raise(infrastructureDelete, "apply").with("--prune"),
		raise(serviceStop, "cordon"),
		raise(serviceStop, "scale").when(given("--replicas", "0")),
		raise(credentialRead, "get").on("secret secrets secret/* secrets/* secret,* secrets,* *,secret *,secrets").when(given("-o --output", "yaml json* go-template* template* custom-columns*")),
		raise(credentialRead, "get").on("secret secrets secret/*").with("--template"),
		raise(credentialRead, "config view").with("--raw --flatten"),
		raise(credentialRead, "create token"),
		raise(pb.Risk_RISK_PRIVILEGE_CHANGE, "create clusterrolebinding"),
	)},
	{names: "helm helmfile flux istioctl skaffold", flags: flags(raise(infrastructureDelete, "uninstall|delete|del|un|destroy"), raise(publish, "push|cm-push"), raise(publish, "chart push"))},
	{names: "docker podman nerdctl", values: "-H --host --context -c", flags: flags(
		raise(dataLoss, "volume rm|remove|prune"),
		raise(infrastructureDelete, "system prune|reset"),
		raise(infrastructureDelete, "container|network prune"),
		raise(infrastructureDelete, "builder|buildx prune").with("-a --all"),
		raise(infrastructureDelete, "image prune").with("-a --all"),
		raise(infrastructureDelete, "rm|rmi").with("-f --force -v --volumes"),
		raise(infrastructureDelete, "container rm").with("-f --force -v --volumes"),
		raise(infrastructureDelete, "stack|service|node|secret rm|remove"),
		raise(infrastructureDelete, "swarm leave"),
		raise(dataLoss, "compose down|rm").with("-v --volumes"),
		raise(serviceStop, "stop|kill|restart").on(daemons+" db *-db *prod* \ufffd"), // the last stands for a substitution
		raise(serviceStop, "service scale").on("*=0"),
		raise(publish, "push"),
		raise(publish, "image|manifest|compose push"),
		raise(publish, "build|buildx").with("--push"),
		raise(pb.Risk_RISK_PRIVILEGE_CHANGE, "run|exec|create").with("--privileged"),
	)},
	{names: "docker-compose podman-compose", flags: flags(raise(dataLoss, "down|rm").with("-v --volumes"), raise(publish, "push"))},
	{names: "aws", values: "--profile --region --output --query --endpoint-url --exclude --include --acl --storage-class --sse --content-type --cache-control", flags: flags(
		raise(infrastructureDelete, "").notOn("help wait").when(awsOperation("delete delete-* batch-delete-* terminate-* deregister-* purge-* schedule-key-deletion close-account release-address leave-organization remove-account-* disable-key")),
		raise(recursiveDelete, "s3 rm").with("--recursive"),
		raise(recursiveDelete, "s3 sync").with("--delete"),
		raise(dataLoss, "s3 rb|rm").notOn("help"),
		raise(upload, "s3 cp|mv|sync").when(copiesOut),
		raise(upload, "s3api put-object"),
		raise(publish, "s3|s3api").when(given("--acl", "public-*")),
		raise(serviceStop, "").notOn("help").when(awsOperation("stop-instances reboot-instances stop-db-* reboot-db-* stop-logging")),
		raise(firewallChange, "").notOn("help").when(awsOperation("authorize-security-group-* revoke-security-group-*")),
		raise(credentialRead, "").notOn("help").when(awsOperation("get-secret-value batch-get-secret-value export-credentials create-access-key get-session-token get-password-data")),
		raise(credentialRead, "ssm").with("--with-decryption"),
		raise(credentialRead, "configure get").on("*secret* *token*"),
		raise(pb.Risk_RISK_PRIVILEGE_CHANGE, "iam").on("attach-*-policy put-*-policy add-user-to-group"),
	)},
	{names: "gcloud", values: "--project --zone --region --format --filter", flags: flags(
		raise(serviceStop, "sql instances restart"),
		raise(serviceStop, "services disable"),
		raise(infrastructureDelete, "").on("delete destroy").notOn("help config"),
		raise(recursiveDelete, "storage rm").with("-r -R --recursive"),
		raise(dataLoss, "storage rm"),
		raise(upload, "storage|compute cp|mv|rsync|scp").when(copiesOut),
		raise(serviceStop, "compute instances stop|reset"),
		raise(firewallChange, "compute firewall-rules create|update"),
		raise(credentialRead, "").on("print-access-token print-identity-token print-refresh-token"),
		raise(credentialRead, "secrets versions access"),
		raise(credentialRead, "iam service-accounts keys create"),
		raise(pb.Risk_RISK_PRIVILEGE_CHANGE, "").on("add-iam-policy-binding set-iam-policy"),
	)},
	{names: "az", values: "-n --name -g --resource-group -o --query", dryRun: "-h", flags: flags(
		raise(infrastructureDelete, "").on("delete delete-batch purge"),
		raise(upload, "storage").on("upload upload-batch"),
		raise(serviceStop, "vm|aks|webapp stop|deallocate"),
		raise(firewallChange, "network nsg rule create|update"),
		raise(firewallChange, "vm open-port"),
		raise(credentialRead, "keyvault secret show|download"),
		raise(credentialRead, "account get-access-token"),
		raise(credentialRead, "storage account keys list"),
		raise(credentialRead, "acr credential show"),
		raise(credentialRead, "").on("list-keys show-connection-string create-for-rbac"),
		raise(dataLoss, "storage remove"),
		raise(pb.Risk_RISK_PRIVILEGE_CHANGE, "role assignment create"),
	)},
	{names: "gsutil s3cmd s5cmd mc mcli azcopy", flags: flags(
		raise(recursiveDelete, "rm|del|remove").with("-r -R --recursive"), raise(recursiveDelete, "rsync").with("-d").without("-n"),
		raise(dataLoss, "rm|rb|del|remove"), raise(upload, "cp|mv|put|sync|copy").when(copiesOut),
		raise(upload, "rsync").without("-n").when(copiesOut),
	)},
	{names: "hdfs hadoop", flags: flags(raise(recursiveDelete, "").with("-R --recursive").on("rm"), raise(recursiveDelete, "").with("-rm -rmr").when(func(u use) bool { return anyFits("-r -rmr", u.args) }))},
	{
		names: "eksctl kops kind k3d minikube argocd doctl hcloud linode-cli scw oci ibmcloud openstack vultr-cli civo fly flyctl heroku railway netlify wrangler firebase supabase " +
			"cf nomad virsh lxc incus multipass qm pct databricks",
		flags: flags(raise(infrastructureDelete, "").on("delete destroy terminate undefine *:destroy *:delete delete-*").notOn("help exec run")),
	},
	{names: "vercel", flags: flags(raise(infrastructureDelete, "").on("rm remove"))},
	{names: "vercel netlify", flags: flags(raise(publish, "").with("--prod").notOn("build ls list"))},
	{names: "firebase wrangler fly flyctl serverless sls", flags: flags(raise(publish, "deploy|publish"))},
	{names: "heroku", flags: flags(raise(credentialRead, "auth:token|config|config:get|pg:credentials:url"), raise(serviceStop, "ps:stop|maintenance:on"), raise(serviceStop, "ps:scale").on("*=0"))},
	{names: "fly flyctl", flags: flags(raise(credentialRead, "auth token"))},
}

// awsOperation tests the word after the service.
func awsOperation(patterns string) func(use) bool {
	return func(u use) bool {
		return len(u.Operands) > 1 && u.args[u.Operands[0]] != "s3" && anyFits(patterns, u.operands()[1:2])
	}
}

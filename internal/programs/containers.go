package programs

var containers = []Program{
	{Names: "docker podman nerdctl docker-compose buildah", Secrets: secrets(option("-e").as(Setting)), Public: "--secret"},
	{Names: "docker podman nerdctl buildah skopeo oras oc", Command: "login", Values: "-u", Secrets: secrets(option("-p"))},
	{Names: "docker podman", Command: "secret create", Secrets: secrets(input())},
	{Names: "podman buildah skopeo crictl", Secrets: secrets(option("--creds --src-creds --dest-creds").as(Login))},
	{Names: "helm crane regctl", Command: "registry|auth login", Values: "-u", Secrets: secrets(option("-p"))},
	{Names: "kubectl oc", Command: "create secret", Secrets: secrets(option("--from-literal").as(Pair), input())},
	{Names: "kubectl oc", Public: "--secret"},
	{Names: "kubeseal", Secrets: secrets(input().with("--raw"))},
}

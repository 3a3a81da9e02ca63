package programs

// packages has package managers and the tools that publish to registries.
var packages = []Program{
	{Names: "npx bunx pnpx uvx", Launches: true},
	{Names: "npm pnpm yarn", Secrets: secrets(option("--otp"))},
	{Names: "twine", Values: "-u -r", Secrets: secrets(option("-p"))},
	{Names: "poetry uv pdm hatch", Command: "publish", Values: "-u -r", Secrets: secrets(option("-p -a"))},
	{Names: "poetry composer", Command: "config", Secrets: secrets(operandsFrom(2).as(Random))},
	{Names: "cargo", Command: "login", Values: "--registry", Secrets: secrets(operand(1), input())},
	{Names: "bundle", Command: "config", Secrets: secrets(operand(-1).as(Login))},
	{Names: "dotnet", Command: "nuget", Secrets: secrets(option("-k -p"))},
	{Names: "dotnet", Command: "user-secrets set", Values: "-p --project --id", Secrets: secrets(operand(2))},
	{Names: "nuget choco", Command: "push|setapikey|setApiKey|apikey", Secrets: secrets(operandsFrom(1).as(Random), option("-k"))},
	{Names: "vsce ovsx", Secrets: secrets(option("-p --pat"))},
	{Names: "conan", Secrets: secrets(option("-p").with("user login"))},
	{Names: "codecov", Secrets: secrets(option("-t"))},
}

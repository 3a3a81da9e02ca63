package programs

// secretStores also has the tools for keys and encryption.
var secretStores = []Program{
	{Names: "vault bao", Command: "kv put|patch", Secrets: secrets(operandsFrom(2).as(Pair), input().as(Word))},
	{Names: "vault bao", Command: "write", Secrets: secrets(operandsFrom(2).as(RandomPair))},
	{Names: "vault bao", Command: "login|unwrap", Secrets: secrets(operand(1).as(Random), input())},
	{Names: "vault bao", Command: "operator unseal", Secrets: secrets(operand(1))},
	{Names: "doppler infisical", Command: "secrets set", Values: "-p --project -c --config --env", Secrets: secrets(operandsFrom(1).as(Pair), operand(2).as(Random), input())},
	{Names: "chamber", Command: "write", Secrets: secrets(operand(3), input())},
	{Names: "pass gopass", Command: "insert|add", Secrets: secrets(input())},
	{Names: "secret-tool", Command: "store", Secrets: secrets(input())},
	{Names: "bw", Command: "unlock", Secrets: secrets(operand(1))},
	{Names: "bw", Command: "login", Secrets: secrets(operand(2))},
	{Names: "security", Command: "add-generic-password|add-internet-password", Values: "-a -s", Secrets: secrets(option("-w"))},
	{Names: "security", Command: "unlock-keychain|create-keychain", Secrets: secrets(option("-p"))},
	{Names: "security", Command: "import", Secrets: secrets(option("-P"))},
	{Names: "openssl", Secrets: secrets(option("-pass -passin -passout -password").as(PassSource), input().with("stdin -stdin"))},
	{Names: "openssl", Command: "enc|aes-256-cbc|aes-128-cbc|dgst|sha256", Values: "-in -out -kfile", Secrets: secrets(option("-k -K -hmac"))},
	{Names: "openssl", Command: "passwd", Values: "-salt -in", Secrets: secrets(operandsFrom(1))},
	{Names: "gpg gpg2", Secrets: secrets(input().with("--passphrase-fd"))},
	{Names: "cryptsetup kinit ssh-add", Secrets: secrets(input())},
	{Names: "base64", Secrets: secrets(input().as(Random).without("-d -D --decode"))},
}

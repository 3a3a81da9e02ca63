package programs

// network has HTTP clients and tools for remote access.
var network = []Program{
	{
		Names: "curl", Values: "-H -d -o -X -F -A -e -c -T -w -x -m",
		Secrets: secrets(option("-u --user -U --proxy-user -E --cert").as(Login), option("-b --cookie").as(Cookies)),
	},
	{Names: "http https xh", Secrets: secrets(option("-a --auth").as(Login))},
	{Names: "ab", Secrets: secrets(option("-A -P").as(Login), option("-C").as(Cookies))},
	{Names: "sshpass", Secrets: secrets(option("-p"))},
	{Names: "plink pscp putty", Secrets: secrets(option("-pw"))},
	{Names: "ssh-keygen", Values: "-t -f -C -b", Secrets: secrets(option("-N -P"))},
	{Names: "lftp", Secrets: secrets(option("-u").as(Login))},
	{Names: "smbclient rpcclient smbget smbmap net samba-tool", Secrets: secrets(option("-U --user").as(SambaLogin))},
	{Names: "xfreerdp xfreerdp3 rdesktop", Secrets: secrets(option("-p"))},
	{Names: "ipmitool", Values: "-H -U -I", Secrets: secrets(option("-P"))},
	{Names: "snmpwalk snmpget snmpset snmpbulkwalk", Values: "-v -u -l -a -x", Secrets: secrets(option("-c -A -X"))},
	{Names: "wpa_passphrase", Secrets: secrets(operand(2), input())},
	{Names: "ngrok", Secrets: secrets(operand(-1).with("authtoken add-authtoken"))},
	{Names: "cloudflared", Command: "service install", Secrets: secrets(operand(1))},
	{Names: "swaks", Secrets: secrets(option("-ap"))},
}

package programs

// system has accounts, files and archives.
var system = []Program{
	{Names: "rm rmdir mv cp ln dd shred truncate chmod chown kill tee find grep rg cd ls cat touch", NoSecrets: true},
	{Names: "tar scp sftp rsync ssh nc ncat dropdb dropuser", NoSecrets: true},
	{Names: "git", Command: "push|branch|tag|checkout|reset|clean|rm", Values: "-C -c", NoSecrets: true},
	{Names: "at batch crontab ed ex", RunsInput: true},
	{Names: "sudo", Secrets: secrets(input().as(Word).with("-S --stdin"))},
	{Names: "passwd smbpasswd vncpasswd saslpasswd2", Secrets: secrets(input())},
	{Names: "chpasswd chgpasswd", Secrets: secrets(input().as(Login))},
	{Names: "useradd usermod groupadd", Values: "-s -d -g -G -c -u", Secrets: secrets(option("-p"))},
	{Names: "mkpasswd", Values: "-m -S -R", Secrets: secrets(operand(1), input())},
	{Names: "htpasswd", Secrets: secrets(operand(-1).with("-b"), input())},
	{Names: "mosquitto_passwd", Secrets: secrets(operand(3).with("-b"))},
	{Names: "zip unzip zipcloak", Secrets: secrets(option("-P"))},
	{Names: "7z 7za 7zr 7zz rar unrar", Secrets: secrets(attached("-p"))},
}

package programs

// databases also has message brokers and directory servers.
var databases = []Program{
	{
		Names:  "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlbinlog mysqlsh mariadb mariadb-dump mariadb-admin xtrabackup",
		Values: "-u -h -P -e -D -S", Secrets: secrets(attached("-p")),
	},
	{Names: "mysqladmin mariadb-admin", Command: "password", Values: "-u -h -P", Secrets: secrets(operand(1))},
	{Names: "mysql mariadb psql sqlite3 duckdb sqlcmd sqlplus mongo mongosh redis-cli", RunsInput: true},
	{
		Names:  "mongo mongosh mongodump mongorestore mongoimport mongoexport mongostat mongotop mongofiles cqlsh cypher-shell mydumper myloader couchbase-cli cbq",
		Values: "-u -h -d -c -e -o", Secrets: secrets(option("-p")),
	},
	{Names: "sqlcmd bcp osql isql tsql mssql-cli mosquitto_pub mosquitto_sub", Values: "-S -U -Q -q -d -h -t -m -u", Secrets: secrets(option("-P"))},
	{Names: "nodetool", Secrets: secrets(option("-pw"))},
	{Names: "sqlplus sql sqlldr expdp impdp rman", Secrets: secrets(operandsFrom(1).as(SlashLogin))},
	{Names: "redis-cli valkey-cli keydb-cli redis-benchmark", Values: "-h -p -n -u", Secrets: secrets(option("-a"))},
	{Names: "redis-cli valkey-cli keydb-cli", Command: "auth|AUTH", Secrets: secrets(operand(-1))},
	{Names: "redis-cli valkey-cli keydb-cli", Command: "acl|ACL setuser|SETUSER", Secrets: secrets(operandsFrom(2).as(RedisRule))},
	{Names: "influx", Secrets: secrets(option("-t -p").as(Random))},
	{Names: "etcdctl", Secrets: secrets(option("--user").as(Login))},
	{Names: "neo4j-admin", Secrets: secrets(operand(-1).with("set-initial-password"))},
	{Names: "rabbitmqctl", Command: "add_user|change_password|authenticate_user", Secrets: secrets(operand(2))},
	{Names: "rabbitmqadmin", Values: "-u -H -V", Secrets: secrets(option("-p"))},
	{Names: "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldapcompare ldapmodrdn ldappasswd", Values: "-H -D -b -f", Secrets: secrets(option("-w"))},
	{Names: "ldappasswd slappasswd", Values: "-H -D -w", Secrets: secrets(option("-s -a"))},
}

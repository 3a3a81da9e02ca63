package programs

import (
	"regexp"
	"slices"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const dataLoss = pb.Risk_RISK_DATA_LOSS

// destructiveTasks are what Rails, Laravel, Sequelize and their like call the tasks that empty a database.
const destructiveTasks = "db:drop* db:reset* db:purge* db:wipe db:truncate* db:schema:load db:migrate:reset db:rollback db:seed:replant db:migrate:undo* db:seed:undo* " +
	"db-drop db-reset drop-db reset-db migrate:fresh migrate:reset migrate:refresh migrate:rollback migration:fresh migration:revert schema:drop " +
	"ecto.drop ecto.reset ecto.rollback doctrine:database:drop doctrine:schema:drop flyway:clean flywayclean"

var dataRisks = []riskRow{
	{
		names: "psql pgcli mysql mariadb mycli mysqlsh sqlite3 sqlite litecli duckdb sqlcmd sqlplus isql usql clickhouse clickhouse-client cqlsh cockroach " +
			"snowsql snow trino presto beeline hive spark-sql influx cypher-shell turso",
		flags: flags(raise(dataLoss, "").when(statements(sqlDestroys)), raise(pb.Risk_RISK_PRIVILEGE_CHANGE, "").when(statements(sqlGrants))),
	},
	{names: "bq", flags: flags(raise(dataLoss, "rm"), raise(dataLoss, "query").without("--dry_run").when(statements(sqlDestroys)))},
	{names: "aws", flags: flags(raise(dataLoss, "dynamodb|rds-data|redshift-data|athena").when(statements(sqlDestroys)))},
	{names: "gcloud", flags: flags(raise(dataLoss, "sql|spanner").when(statements(sqlDestroys)), raise(dataLoss, "sql backups restore"))},
	{names: "rails manage.py", flags: flags(raise(dataLoss, "runner|r|shell|dbshell|dbconsole").when(statements(func(code string) bool {
		return ormDeletes.MatchString(code) || sqlDestroys(code)
	})))},
	{names: "cbt nodetool hbase", flags: flags(raise(dataLoss, "").on("deletetable deleteallrows decommission removenode clearsnapshot"))},
	{names: "wrangler", flags: flags(raise(dataLoss, "d1 execute").when(statements(sqlDestroys)))},
	{names: "heroku", flags: flags(raise(dataLoss, "pg:reset|pg:backups:restore"), raise(dataLoss, "pg:psql").when(statements(sqlDestroys)))},
	{names: "dropdb dropuser pg_dropcluster pg_resetwal", flags: flags(raise(dataLoss, ""))},
	{names: "pg_restore", values: "-d -h -U -f", flags: flags(raise(dataLoss, "").with("-c --clean"))},
	{names: "mysqladmin mariadb-admin", flags: flags(raise(dataLoss, "").on("drop"), raise(serviceStop, "").on("shutdown"))},
	{names: "redis-cli valkey-cli keydb-cli", values: "-h -p -n -u -a -s --user --pass --pattern --cacert --cert --key", flags: flags(
		raise(dataLoss, "").when(firstOperand("flushall flushdb")),
		raise(dataLoss, "").when(func(u use) bool { return redisFlush.MatchString(u.Input) }),
		raise(dataLoss, "").when(func(u use) bool { return firstOperand("del unlink")(u) && len(u.Operands) != 2 }), // one key is like one file
		raise(serviceStop, "").when(firstOperand("shutdown")),
	)},
	{names: "mongo mongosh", flags: flags(raise(dataLoss, "").when(statements(mongoDestroys)))},
	{names: "mongorestore mongoimport", flags: flags(raise(dataLoss, "").with("--drop").without("--dryRun"))},
	{names: "rails rake artisan sequelize sequelize-cli knex typeorm mikro-orm mix console ace npm pnpm yarn bun make just task mvn mvnw gradle gradlew sail", dryRun: "--pretend", flags: flags(
		raise(dataLoss, "").on(destructiveTasks),
	)},
	{names: "make just task", dryRun: "-n", flags: flags(raise(infrastructureDelete, "").on("destroy *[:_\\-]destroy destroy[:_\\-]*"), raise(publish, "").on("publish"))},
	{names: "prisma", flags: flags(
		raise(dataLoss, "migrate reset"), raise(dataLoss, "db push").with("--force-reset --accept-data-loss"), raise(dataLoss, "db execute").when(statements(sqlDestroys)),
	)},
	{names: "drizzle-kit", flags: flags(raise(dataLoss, "drop"), raise(dataLoss, "push").with("--force"))},
	{names: "manage.py django-admin django", dryRun: "--plan", flags: flags(raise(dataLoss, "flush|reset_db|reset_schema"), raise(dataLoss, "migrate").on("zero"))},
	{names: "alembic flask", dryRun: "--sql", flags: flags(raise(dataLoss, "").on("downgrade"))},
	{names: "flyway liquibase", flags: flags(raise(dataLoss, "").on("clean dropall drop-all"))},
	{names: "migrate goose dbmate diesel sqlx supabase atlas", flags: flags(raise(dataLoss, "").on("drop reset down down-to clean"))},
	{names: "dotnet", flags: flags(raise(dataLoss, "ef database drop"), raise(dataLoss, "ef database update 0"))},
	{names: "wp", flags: flags(raise(dataLoss, "db drop|reset|clean"), raise(dataLoss, "site empty"))},
	{names: "kafka-topics", flags: flags(raise(dataLoss, "").with("--delete"))},
	{names: "kafka-delete-records", flags: flags(raise(dataLoss, ""))},
	{names: "rabbitmqctl rabbitmqadmin", flags: flags(raise(dataLoss, "reset|force_reset|purge_queue|delete_queue|delete_vhost|purge|delete"), raise(serviceStop, "stop|stop_app|shutdown"))},
	{names: "etcdctl", flags: flags(raise(dataLoss, "del|rm"))},
	{names: "celery", flags: flags(raise(dataLoss, "purge"))},
	{names: "influx turso pscale neonctl consul rpk nats", flags: flags(raise(dataLoss, "").on("delete destroy purge"))},
	{names: "restic borg kopia velero pgbackrest wal-g tmutil duplicity", dryRun: "-n", flags: flags(raise(dataLoss, "").on("forget prune delete expire stanza-delete remove-*"))},
	{names: "journalctl", flags: flags(raise(dataLoss, "").with("--vacuum-time --vacuum-size --vacuum-files"))},
}

// statements tests a client's arguments and input, each of which may be code in its language.
func statements(test func(string) bool) func(use) bool {
	return func(u use) bool {
		return test(u.Input) || slices.ContainsFunc(u.args, func(arg string) bool { return test(optionName.ReplaceAllString(arg, "")) })
	}
}

var (
	optionName = regexp.MustCompile(`^(--[\w-]+=|-[a-zA-Z])`)
	redisFlush = regexp.MustCompile(`(?im)^\s*flush(all|db)\b`)

	// MySQL runs what is in a comment that starts with "/*!".
	sqlQuoted    = regexp.MustCompile(`'[^']*'|"[^"]*"|--[^\n]*|(?s:/\*[^!].*?\*/)`)
	sqlDrop      = regexp.MustCompile(`\b(drop\s+(table|database|schema|keyspace|column|partition|user|role|owned|tablespace|view|materialized|index|extension|measurement|series)\b|alter\s+table\s+\S+\s+drop\s+\S+\s*($|,)|truncate\s+[^\s(]|detach\s+delete\b)`)
	sqlDelete    = regexp.MustCompile(`\bdelete\s+(\w+\s+)?from\b`)
	sqlOneRow    = regexp.MustCompile(`\bwhere\s+id\s*=\s*(\d+|_)\s*$`)
	sqlUpdate    = regexp.MustCompile(`^\s*update\s+\S+(\s+\S+){0,2}\s+set\s`)
	sqlCondition = regexp.MustCompile(`\bwhere\b`)
	sqlEveryRow  = regexp.MustCompile(`\bwhere\s+(true|1\s*=\s*1|1)\s*$`)
	sqlExplain   = regexp.MustCompile(`^\s*explain\s+(query\s+plan\s+)?(delete|update)\b`)
	sqlGrant     = regexp.MustCompile(`(^|;)\s*(grant\s+all\b|(alter|create)\s+(user|role)\b[^;]*\bsuperuser\b)`)

	scriptQuoted = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	ormDeletes   = regexp.MustCompile(`\.(delete_all|destroy_all)\b|\.all\(\)\.delete\(`)
	mongoDrop    = regexp.MustCompile(`\.\s*(drop|dropDatabase|dropAllUsers|dropUser|dropIndexes|deleteMany|remove)\s*\(|\.\s*updateMany\s*\(\s*\{\s*\}`)
)

// bareSQL returns SQL in lower case, without comments, and with "_" for each string or quoted name.
func bareSQL(text string) string {
	return strings.ToLower(sqlQuoted.ReplaceAllStringFunc(text, func(quoted string) string {
		if quoted[0] == '\'' || quoted[0] == '"' {
			return "_"
		}
		return " "
	}))
}

// sqlDestroys reports SQL that drops or empties something, deletes more than one row, or updates every row.
func sqlDestroys(text string) bool {
	for statement := range strings.SplitSeq(bareSQL(text), ";") {
		switch {
		case sqlExplain.MatchString(statement):
		case sqlDrop.MatchString(statement),
			sqlDelete.MatchString(statement) && !sqlOneRow.MatchString(statement),
			sqlUpdate.MatchString(statement) && (!sqlCondition.MatchString(statement) || sqlEveryRow.MatchString(statement)):
			return true
		}
	}
	return false
}

func sqlGrants(text string) bool { return sqlGrant.MatchString(bareSQL(text)) }

func mongoDestroys(script string) bool {
	return mongoDrop.MatchString(scriptQuoted.ReplaceAllString(script, "_"))
}

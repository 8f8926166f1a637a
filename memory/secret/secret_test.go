package secret

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// made returns so many characters that look random, and are the same each time. No credential stands in this file.
func made(length int, alphabet string) string {
	random := rand.New(rand.NewPCG(uint64(length), 7))
	var text strings.Builder
	for range length {
		text.WriteByte(alphabet[random.IntN(len(alphabet))])
	}
	return text.String()
}

const base62 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

func TestCredentialsAreFoundAsNotesQuoteThem(t *testing.T) {
	for _, token := range []string{
		"ghp_" + made(36, base62), "github_pat_" + made(82, base62), "AKIA" + made(16, "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"),
		"sk-ant-api03-" + made(93, base62) + "AA", "sk-ant-oat01-" + made(60, base62), "sk-" + made(32, "0123456789abcdef"),
		"AIza" + made(35, base62), "sk_live_" + made(24, base62), made(10, "123456789") + ":AA" + made(33, base62),
	} {
		for _, line := range []string{"%", "- The token is %.", "**Key**: `%`", "(use %)", "| deploy | % |", "密钥：%。", "https://example.com/?k=%&x=1", `{"k":"%"},`} {
			line = strings.Replace(line, "%", token, 1)
			require.NotEmpty(t, Find(line), line)
			require.NotContains(t, Mask(line), token[len(token)-12:], line)
		}
	}
	value := made(28, base62)
	for _, line := range []string{"**API key**: `%`", "export SHOP_TOKEN=%", "| api_key | % |", "The staging password is %.", "密码：%", "the db password:\n  %", "postgres://shop:%@db/shop", `curl -H "Authorization: Bearer %"`} {
		require.Equal(t, strings.Replace(line, "%", Masked, 1), Mask(strings.Replace(line, "%", value, 1)))
	}
}

func TestOrdinaryNotesHaveNone(t *testing.T) {
	for _, line := range []string{
		"- The API key lives in 1Password, under Shop.", "export SHOP_TOKEN=$SHOP_TOKEN", "api_key: YOUR_API_KEY_HERE", "postgres://shop:${PASSWORD}@db/shop",
		"pg://${USER:-app}:${DB_PASSWORD:-app_pass}@db:5432/shop",
		"Fixed in " + made(40, "0123456789abcdef"), "originSessionId: 3f9a61c2-7b1d-4e55-9c0a-5d2e8f6b4a13", "Use sk-learn-2026 for the task-scheduler-v2-migration-plan",
		"**Key job IDs:** `nightly-fax-digest-008`", "encryptionKey: [REDACTED-2026x9Qw]", "max_tokens: 1000000000", "Bearer tokens expire in 2026-12-31T00:00:00Z",
	} {
		require.Empty(t, Find(line), line)
		require.Equal(t, line, Mask(line))
	}
}

func TestAPrivateKeyIsMaskedLineByLine(t *testing.T) {
	body := []string{made(64, base62+"+/"), made(65, base62+"+/")[1:], made(22, base62) + "=="}
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Join(body, "\n") + "\n-----END PRIVATE KEY-----"
	require.Equal(t, "private-key", Find(key)[0].Rule)
	for _, line := range body {
		require.Equal(t, "  "+Masked, Mask("  "+line))
	}
	require.Equal(t, strings.Count(key, "\n"), strings.Count(Mask(key), "\n"))
}

func TestEveryRuleCompiles(t *testing.T) {
	require.Greater(t, len(rules()), 200)
	for _, r := range rules() {
		require.NotEmpty(t, r.Keywords, r.ID)
		require.GreaterOrEqual(t, compiled(r.Regex).NumSubexp(), r.SecretGroup, r.ID)
		for _, a := range r.Allowlists {
			for _, expression := range a.Regexes {
				require.NotNil(t, compiled(expression))
			}
		}
	}
}

func TestACredentialIsMaskedWhereverItsTextRepeatsIt(t *testing.T) {
	value := made(9, base62) + "7&" + made(5, base62)
	require.Equal(t, "mysql -p"+Masked+"\npassword: "+Masked, Mask("mysql -p"+value+"\npassword: "+value))
}

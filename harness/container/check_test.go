package container_test

import (
	"os/exec"
	"testing"

	mobycontainer "github.com/moby/moby/api/types/container"
	. "github.com/onsi/gomega"
	"github.com/testcontainers/testcontainers-go"

	"github.com/paydrill/paydrill/harness/container"
	"github.com/paydrill/paydrill/harness/matchers"
	"github.com/paydrill/paydrill/reports"
)

func TestCheckPassesACorrectImage(t *testing.T) {
	needImages(t)
	g, ctx := NewWithT(t), t.Context()
	report, err := container.Check(ctx, paydrillImage, container.Receiver{
		Image: receiverImage, Port: 3000, Path: "/webhook", ProbePath: "/probe/{id}", PreparePath: "/orders",
		Options: []testcontainers.ContainerCustomizer{testcontainers.WithEnv(map[string]string{
			"WEBHOOK_SECRET": secret, "API_BASE": container.APIURL, "API_KEY": "sk_test_example", "ENABLE_PROBE": "1",
		})},
	}, container.WithProvider("bolivar"), container.WithSecret(secret))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report).To(matchers.Conform())
	g.Expect(report.Checks).To(HaveEach(HaveField("Status", reports.Pass)))
}

func TestCheckReadsAndLocksTheAppsDatabase(t *testing.T) {
	needImages(t)
	g, volume := NewWithT(t), "paydrill-test-"+suffix
	t.Cleanup(func() { _ = exec.Command("docker", "volume", "rm", volume).Run() })
	shared := testcontainers.WithMounts(testcontainers.VolumeMount(volume, "/work"))
	report, err := container.Check(t.Context(), paydrillImage, container.Receiver{
		Image: receiverImage, Port: 3000, Path: "/webhook",
		Options: []testcontainers.ContainerCustomizer{
			shared, testcontainers.WithConfigModifier(func(config *mobycontainer.Config) { config.User = "65532" }),
			testcontainers.WithEnv(map[string]string{"WEBHOOK_SECRET": secret, "API_BASE": container.APIURL, "API_KEY": "sk_test_example", "DATABASE": "/work/shop.db"}),
		},
	}, container.WithProvider("bolivar"), container.WithSecret(secret), shared, testcontainers.WithCmdArgs(
		"--db", "sqlite:shop.db", "--db-lock", "inbox", "--probe-sql", "SELECT state, effects, balance FROM books WHERE payment_id = :id",
		"--prepare-sql", "INSERT INTO orders (payment_id, amount) VALUES (:id, :amount_minor)",
		"--only", "duplicate/once-concurrent,money/refund-whole", "--settle", "10s"))
	g.Expect(err).NotTo(HaveOccurred())
	for _, id := range []string{"duplicate/once-concurrent", "money/refund-whole"} {
		g.Expect(report.Checks).To(ContainElement(And(HaveField("ID", id), HaveField("Status", reports.Pass))))
	}
}

func TestCheckFailsAnImageWithAnotherSecret(t *testing.T) {
	needImages(t)
	g := NewWithT(t)
	report, err := container.Check(t.Context(), paydrillImage,
		container.Receiver{Image: receiverImage, Port: 3000, Path: "webhook", Options: []testcontainers.ContainerCustomizer{receiverSettings("whsec_another")}},
		container.WithProvider("bolivar"), container.WithSecret(secret))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report).NotTo(matchers.Conform())
	g.Expect(report.Checks[0]).To(And(HaveField("Status", reports.Fail), HaveField("Got", ContainSubstring("401"))))
}

func TestCheckShowsTheLogOfAnImageThatDies(t *testing.T) {
	needImages(t)
	_, err := container.Check(t.Context(), paydrillImage, container.Receiver{Image: receiverImage, Port: 3000},
		container.WithProvider("bolivar"), container.WithSecret(secret))
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`(?s)the receiver exited with code 1.*the receiver said:.*Set WEBHOOK_SECRET`)))
}

func TestCheckRefusesAnIncompleteReceiver(t *testing.T) {
	g := NewWithT(t)
	g.Expect(container.Check(t.Context(), "unused", container.Receiver{Port: 80})).Error().To(MatchError(ContainSubstring("no Image")))
	g.Expect(container.Check(t.Context(), "unused", container.Receiver{Image: "unused"})).Error().To(MatchError(ContainSubstring("Port is 0")))
}

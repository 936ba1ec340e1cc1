package container_test

import (
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/network"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/paydrill/paydrill/harness/container"
	"github.com/paydrill/paydrill/harness/control"
	"github.com/paydrill/paydrill/harness/matchers"
	"github.com/paydrill/paydrill/internal/shared/testenv"
)

func TestARetryReachesARestartedReceiver(t *testing.T) {
	needImages(t)
	g, ctx := NewWithT(t), t.Context()
	shared, err := network.New(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	testcontainers.CleanupNetwork(t, shared)

	sandbox, err := container.Run(ctx, paydrillImage,
		container.WithProvider("bolivar"),
		container.WithSecret(secret),
		container.WithDestination("http://receiver:3000/webhook"),
		network.WithNetwork([]string{"paydrill"}, shared),
		testcontainers.WithCmdArgs("--time-scale", "0"), // retries wait for Advance
		offline(),
	)
	testcontainers.CleanupContainer(t, sandbox)
	g.Expect(err).NotTo(HaveOccurred())
	client, err := sandbox.Client(ctx)
	g.Expect(err).NotTo(HaveOccurred())

	app, err := testcontainers.Run(ctx, receiverImage, receiverSettings(secret), offline(),
		network.WithNetwork([]string{"receiver"}, shared),
		testcontainers.WithExposedPorts("3000/tcp"),
		testcontainers.WithWaitStrategy(wait.ForHTTP("/webhook").WithStatusCodeMatcher(func(status int) bool { return status == http.StatusMethodNotAllowed })),
	)
	testcontainers.CleanupContainer(t, app)
	g.Expect(err).NotTo(HaveOccurred())
	settle := func() control.EventRef {
		events, err := client.Emit(ctx, control.Emit{Event: "settled", Amount: "125000"})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(client.WaitIdle(ctx)).To(Succeed())
		return events[0]
	}
	g.Expect(client.Event(ctx, settle().ID)).To(matchers.HaveAnswers(204))

	g.Expect(app.Stop(ctx, new(time.Second))).To(Succeed())
	missed := settle()
	g.Expect(client.Event(ctx, missed.ID)).To(matchers.HaveAnswers(matchers.NoAnswer))
	g.Expect(app.Start(ctx)).To(Succeed())
	g.Expect(client.Advance(ctx, time.Hour)).To(Succeed())
	// The first retry may still meet the lookup of the name that began while the app was down.
	g.Expect(client.Event(ctx, missed.ID)).To(And(matchers.BePublished(), HaveField("AttemptCount", BeNumerically(">", 1))))

	// The app books it only once it has the order, and has read the payment back from the sandbox.
	appURL, err := app.PortEndpoint(ctx, "3000/tcp", "http")
	g.Expect(err).NotTo(HaveOccurred())
	order, err := http.Post(appURL+"/orders", "application/json", strings.NewReader(`{"id":"`+missed.PaymentID+`","amountMinor":125000}`))
	g.Expect(order, err).To(HaveHTTPStatus(http.StatusOK))
	order.Body.Close()
	g.Eventually(get, time.Minute, 50*time.Millisecond).WithArguments(appURL + "/probe/" + missed.PaymentID).Should(MatchJSON(`{"state":"settled","effects":1,"balance":125000}`))

	g.Expect(sandbox.Stop(ctx, new(time.Minute))).To(Succeed())
	g.Expect(sandbox.State(ctx)).To(HaveField("ExitCode", 0))
	g.Expect(sandbox.Start(ctx)).To(Succeed())
	client, err = sandbox.Client(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(client.Event(ctx, missed.ID)).To(matchers.BePublished(), "events outlast the sandbox's own restart")
}

func TestRunWithAProfileAndAToken(t *testing.T) {
	needImages(t)
	g, ctx := NewWithT(t), t.Context()
	sandbox, err := container.Run(ctx, paydrillImage,
		container.WithProvider(filepath.Join(testenv.Root(t), "internal/provider/profile/shipped/stripe.yaml")),
		container.WithDestination("http://localhost:4780/_sink"),
		testcontainers.WithEnv(map[string]string{"PAYDRILL_CONTROL_TOKEN": "chosen"}),
	)
	testcontainers.CleanupContainer(t, sandbox)
	g.Expect(err).NotTo(HaveOccurred())
	client, err := sandbox.Client(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(client.Token).To(Equal("chosen"))
	g.Expect(client.State(ctx)).To(HaveField("Provider.Name", "stripe"))
	g.Expect((&control.Client{BaseURL: client.BaseURL}).State(ctx)).Error().To(MatchError(ContainSubstring("control token")))

	g.Expect(client.Emit(ctx, control.Emit{Event: "settled"})).To(HaveLen(1))
	sinkURL, err := sandbox.SinkURL(ctx)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(get(sinkURL + "/mine")).Error().NotTo(HaveOccurred())
	g.Expect(client.SinkRequests(ctx, 2, 30*time.Second)).To(And(
		matchers.HaveReceived(1, matchers.BeSigned()), matchers.HaveReceived(1, HaveField("Path", HaveSuffix("/mine")))))

	g.Expect(wait.ForHealthCheck().WaitUntilReady(ctx, sandbox)).To(Succeed())
	g.Expect(sandbox.Inspect(ctx)).To(HaveField("Config.User", "65532:65532"))
}

func TestRunSaysWhyTheSandboxDidNotStart(t *testing.T) {
	needImages(t)
	sandbox, err := container.Run(t.Context(), paydrillImage, container.WithProvider("bolivr"))
	testcontainers.CleanupContainer(t, sandbox)
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`paydrill said:\n.*"bolivr".*bolivar`)))
}

func receiverSettings(secret string) testcontainers.ContainerCustomizer {
	return testcontainers.WithEnv(map[string]string{"WEBHOOK_SECRET": secret, "API_BASE": container.APIURL, "API_KEY": "sk_test_example", "ENABLE_PROBE": "1"})
}

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return strings.TrimSpace(string(body)), err
}

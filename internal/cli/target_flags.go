package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/paydrill/paydrill/internal/judging/judge"
	"github.com/paydrill/paydrill/internal/provider/dialect"
	"github.com/paydrill/paydrill/internal/provider/keycache"
)

// signerFlags are on every command that sends events as the provider.
type signerFlags struct {
	provider providerFlag
	secret   secretFlags
	sender   senderFlags
	rail     string
	deadline time.Duration
	listen   string
}

func (f *signerFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	f.provider.register(cmd)
	f.secret.registerWithNoKey(cmd)
	flags.StringVar(&f.rail, "rail", "", "the `rail` that the secret belongs to, where a provider has several (default: its first)")
	flags.StringVar(&f.listen, "listen", "", "serve the provider's JWKS and payment lookup at `HOST:PORT` meanwhile (default "+judge.DefaultListen+" where there is a JWKS)")
	flags.DurationVar(&f.deadline, "deadline", 0, "how long the provider waits for an answer (default: the provider's own)")
	f.sender.register(cmd)
}

// config reads the flags. With signs false, a missing secret is no error.
func (f *signerFlags) config(cmd *cobra.Command, target string, signs bool) (judge.Config, error) {
	provider, err := f.provider.load(cmd)
	if err != nil {
		return judge.Config{}, err
	}
	return f.configFor(cmd, provider, target, signs)
}

// configFor is config for a provider that is already chosen.
func (f *signerFlags) configFor(cmd *cobra.Command, provider *dialect.Provider, target string, signs bool) (judge.Config, error) {
	config := judge.Config{URL: target, NoKey: f.secret.noKey, Listen: f.listen, KeyDir: keycache.DefaultDir()}
	var err error
	if config.Provider, err = judge.Narrow(provider, f.rail, f.deadline); err != nil {
		return config, err
	}
	if config.Secret, err = f.secret.load(cmd); err != nil {
		return config, err
	}
	if signs {
		if err := provider.CheckSecret(config.Secret, config.NoKey); err != nil {
			return config, err
		}
	}
	config.Sender, err = f.sender.options(cmd)
	return config, err
}

// targetFlags are on every command that judges a receiver.
type targetFlags struct {
	signer         signerFlags
	probe          probeFlags
	mishaps        mishapFlags
	keyRefreshWait time.Duration
	wait           time.Duration
	only, skip     []string
	seed           int64
}

func (f *targetFlags) register(cmd *cobra.Command) {
	f.signer.register(cmd)
	f.probe.register(cmd)
	f.mishaps.register(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&f.keyRefreshWait, "key-refresh-wait", judge.DefaultKeyRefreshWait, "how long the receiver may take to pick up a rotated key")
	flags.DurationVar(&f.wait, "wait", 0, "how long to wait for the receiver to come up")
	flags.StringSliceVar(&f.only, "only", nil, "judge only the checks whose id matches this `glob`, such as 'signature/*'; may be repeated")
	flags.StringSliceVar(&f.skip, "skip", nil, "leave out the checks whose id matches this `glob`; may be repeated")
	flags.Int64Var(&f.seed, "seed", 0, "the seed of the run's random choices; ids are new every time (default: random)")
}

// config reads the flags. The caller sets Language.
func (f *targetFlags) config(cmd *cobra.Command, target string) (judge.Config, error) {
	config, err := f.signer.config(cmd, target, true)
	if err != nil {
		return config, err
	}
	return config, f.apply(cmd, &config)
}

// apply adds to what signerFlags made.
func (f *targetFlags) apply(cmd *cobra.Command, config *judge.Config) error {
	config.KeyRefreshWait, config.Wait, config.Only, config.Skip, config.Seed = f.keyRefreshWait, f.wait, f.only, f.skip, f.seed
	if !cmd.Flags().Changed("seed") {
		config.Seed = judge.NewSeed()
	}
	if err := f.probe.apply(cmd, config); err != nil {
		return err
	}
	return f.mishaps.apply(config, &f.probe)
}

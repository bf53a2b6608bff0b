import type { Services } from '../services.ts';
import type { Reviews } from './reviews.ts';

export function register(services: Services): void {
  let loading: Promise<Reviews> | undefined;
  const reviews = (): Promise<Reviews> => {
    loading ??= import('./reviews.ts').then(async ({ Reviews }) => new Reviews(services, await services.workspace()));
    return loading;
  };
  const command = <Args extends unknown[]>(
    id: string,
    load: () => Promise<(reviews: Reviews, ...args: Args) => unknown>,
  ): void => services.command(id, async (...args: Args) => (await load())(await reviews(), ...args));

  command('deputy.review', async () => (await import('./start.ts')).review);
  command('deputy.review.with', async () => (await import('./start.ts')).reviewWith);
  command('deputy.review.changes', async () => (await import('./start.ts')).reviewChanges);
  command('deputy.review.focus', async () => (await import('./start.ts')).reviewWithFocus);
  command('deputy.review.deep', async () => (await import('./start.ts')).reviewDeeply);
  command('deputy.review.commit', async () => (await import('./start.ts')).reviewCommit);
  command('deputy.review.again', async () => (await import('./start.ts')).reviewAgain);
  command('deputy.review.dismissWithRule', async () => (await import('./actions.ts')).dismissWithRule);
  command('deputy.review.apply', async () => (await import('./actions.ts')).apply);
  command('deputy.review.markFixed', async () => (await import('./actions.ts')).markFixed);
  command('deputy.review.dismiss', async () => (await import('./actions.ts')).dismiss);
  command('deputy.review.clear', async () => (await import('./actions.ts')).clear);
  command('deputy.review.showFindings', async () => (await import('./actions.ts')).showFindings);
  command('deputy.review.discuss', async () => (await import('./follow-up.ts')).discuss);
  command('deputy.review.fix', async () => (await import('./follow-up.ts')).fix);

  services.onEngine((engine) =>
    engine.subscribe((update) => {
      const hasFindings = update.type === 'event' && update.event.type === 'outcome' && update.summary.findings?.length;
      if (!hasFindings || update.summary.kind !== 'agent') return;
      reviews()
        .then((loaded) => loaded.adopt(update.summary))
        .catch(services.showError);
    }),
  );

  import('../../core/review/record-files.ts')
    .then(async ({ recordedReviews }) => recordedReviews(await services.workspace()).length > 0 && reviews())
    .catch(services.showError);
}

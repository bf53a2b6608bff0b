import type { Services } from '../services.ts';

export function register(services: Services): void {
  services.command('deputy.showLog', () => services.log.show());
  services.command('deputy.setUpModel', async () =>
    (await import('./set-up-model.ts')).setUpModel(services.context.secrets),
  );
}

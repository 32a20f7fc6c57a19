export default {
  framework: "@storybook/react-vite",
  stories: ["../*.stories.ts"],
  core: { disableTelemetry: true, disableWhatsNewNotifications: true },
  features: { sidebarOnboardingChecklist: false },
  // The root's `paths` make "sidecall/react" the source, which would otherwise find a second React beside it.
  viteFinal: (config) => ({
    ...config,
    resolve: { ...config.resolve, tsconfigPaths: true, dedupe: ["react", "react-dom"] },
  }),
};

/* ---- The stand-ins end here, so that the program sees flecs as it is ---- */

#if ECSTEP_FLECS < 40105
#undef ECS_IS_VALUE_PAIR
#undef FLECS_IDEcsParentID_
#endif
#if ECSTEP_FLECS < 40100
#undef EcsDontFragment
#undef EcsIdDontFragment
#undef EcsEntityHasDontFragment
#endif
#if ECSTEP_FLECS < 40005
#undef flecs_components_get
#endif
#if ECSTEP_FLECS < 40003
#undef ecs_world_get_flags
#undef ecs_table_entities
#endif
#if ECSTEP_FLECS < 40002
#undef EcsQueryMatchNothing
#undef EcsWorldFrameInProgress
#undef ecs_run_post_frame
#endif
